//! Synthesisable Verilog-2001.

use std::fmt::from_fn;

use rustc_hash::FxHashSet;

use crate::{Circuit, Lit, Reset};

/// The reserved words of Verilog and SystemVerilog.
const KEYWORDS: &str = "accept_on alias always always_comb always_ff always_latch and assert assign assume automatic \
    before begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class \
    clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign default \
    defparam design disable dist do edge else end endcase endchecker endclass endclocking endconfig endfunction \
    endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram endproperty endsequence \
    endspecify endtable endtask enum event eventually expect export extends extern final first_match for force \
    foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff ifnone ignore_bins \
    illegal_bins implements implies import incdir include initial inout input inside instance int integer \
    interconnect interface intersect join join_any join_none large let liblist library local localparam logic \
    longint macromodule matches medium modport module nand negedge nettype new nexttime nmos nor noshowcancelled \
    not notif0 notif1 null or output package packed parameter pmos posedge primitive priority program property \
    protected pull0 pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase \
    randsequence rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0 \
    rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared sequence shortint shortreal \
    showcancelled signed small soft solve specify specparam static string strong strong0 strong1 struct super \
    supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time timeprecision timeunit \
    tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until \
    until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while wildcard \
    wire with within wor xnor xor";

/// Hands out distinct identifiers.
struct Scope {
    keywords: FxHashSet<&'static str>,
    taken: FxHashSet<String>,
}

impl Scope {
    fn new() -> Self {
        Self { keywords: KEYWORDS.split(' ').collect(), taken: FxHashSet::default() }
    }

    /// `name` itself where Verilog can spell it, if need be as an escaped identifier.
    fn claim(&mut self, name: &str) -> String {
        // Preprocessors look for macros, strings and comments even inside an escaped identifier.
        let mut name = name.replace(|letter: char| !letter.is_ascii_graphic() || "`\"/\\".contains(letter), "_");
        while name.is_empty() || self.taken.contains(&name) {
            name = format!("{name}_{}", self.taken.len());
        }
        self.taken.insert(name.clone());
        let is_plain = !name.starts_with(|first: char| first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            && !self.keywords.contains(&*name);
        if is_plain { name } else { format!("\\{name} ") }
    }
}

impl Circuit {
    /// The circuit as the Verilog module `module`, with the ports `clk` and `rst` before its own.
    ///
    /// Latches are registers on the rising edge of `clk`. They start at their reset values, and return to them
    /// at an edge while `rst` is high.
    pub fn to_verilog(&self, module: &str) -> String {
        let mut scope = Scope::new();
        let [inputs, latches, outputs] = self.display_names();
        let mut claim = |names: Vec<String>| names.iter().map(|name| scope.claim(name)).collect::<Vec<_>>();
        let (inputs, outputs, latches) = (claim(inputs), claim(outputs), claim(latches));
        let gates = claim((0..self.gates.len()).map(|index| format!("n{index}")).collect());
        let (clock, reset) = (scope.claim("clk"), scope.claim("rst"));
        let nets: Vec<&String> = inputs.iter().chain(&latches).chain(&gates).collect();
        let value = |lit: Lit| match lit.var().checked_sub(1) {
            Some(net) => format!("{}{}", if lit.is_negated() { "~" } else { "" }, nets[net]),
            None => format!("1'b{lit}"),
        };
        let start = |reset: Reset| (reset != Reset::Free).then(|| value(Lit::constant(reset == Reset::One)));

        let text = from_fn(|out| {
            let comment = self.comment().unwrap_or_default().split(['\n', '\r']).filter(|line| !line.is_empty());
            comment.into_iter().try_for_each(|line| writeln!(out, "// {line}"))?;
            write!(out, "module {} (\n  input  wire {clock},\n  input  wire {reset}", Scope::new().claim(module))?;
            inputs.iter().try_for_each(|name| write!(out, ",\n  input  wire {name}"))?;
            outputs.iter().try_for_each(|name| write!(out, ",\n  output wire {name}"))?;
            writeln!(out, "\n);")?;
            for (name, latch) in latches.iter().zip(&self.latches) {
                writeln!(
                    out,
                    "  reg {name}{};",
                    start(latch.reset).map_or(String::new(), |start| format!(" = {start}"))
                )?;
            }
            for (name, &[a, b]) in gates.iter().zip(&self.gates) {
                writeln!(out, "  wire {name} = {} & {};", value(b), value(a))?;
            }
            for (name, &output) in outputs.iter().zip(&self.outputs) {
                writeln!(out, "  assign {name} = {};", value(output))?;
            }
            for (name, latch) in latches.iter().zip(&self.latches) {
                let on_reset = start(latch.reset).map_or(String::new(), |start| format!("{reset} ? {start} : "));
                writeln!(out, "  always @(posedge {clock}) {name} <= {on_reset}{};", value(latch.next))?;
            }
            writeln!(out, "endmodule")
        });
        text.to_string()
    }
}
