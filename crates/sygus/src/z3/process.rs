//! A `z3` process that cannot block its owner, and does not outlive it.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use crate::Undecided;
use crate::clock::{Clock, SLICE};

/// Echoed after each request, to end the reply.
const END: &str = "latchwork-end-of-reply";

/// The program named by `LATCHWORK_Z3`; else the one that `just z3` installed in the checkout that this was built from;
/// else the one on the `PATH`.
pub fn find_z3() -> PathBuf {
    let installed =
        Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/z3/bin/z3")).filter(|path| path.is_file());
    std::env::var_os("LATCHWORK_Z3").map(PathBuf::from).or(installed).unwrap_or_else(|| "z3".into())
}

pub(super) struct Process {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
}

impl Process {
    pub fn start(program: &Path, memory: usize, steps: Option<u32>) -> Result<Self, Undecided> {
        let mut command = Command::new(program);
        command.args(["-in", &format!("-memory:{}", (memory >> 20).max(256))]);
        command.args(steps.map(|steps| format!("rlimit={steps}")));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        os::tie_to_this_thread(&mut command);
        let missing = |error| Undecided::Z3Missing(format!("{}: {error}", program.display()));
        let mut child = command.spawn().map_err(missing)?;
        let (input, output) = (child.stdin.take(), child.stdout.take());
        let ((requests, to_write), (to_read, replies)) = (channel::<String>(), channel());
        // Both threads end when the process does.
        std::thread::spawn(move || {
            let mut input = input?;
            to_write.iter().try_for_each(|request| input.write_all(request.as_bytes()).ok())
        });
        std::thread::spawn(move || {
            let mut reply = String::new();
            for line in BufReader::new(output?).lines() {
                match line.ok()? {
                    line if line.trim_matches('"') == END => to_read.send(std::mem::take(&mut reply)).ok()?,
                    line => reply.extend([&line, "\n"]),
                }
            }
            Some(())
        });
        Ok(Self { child, requests, replies })
    }

    /// Sends a command that prints nothing.
    pub fn tell(&self, command: &str) {
        // If the process is gone, the next question finds out.
        _ = self.requests.send(command.into());
    }

    /// What Z3 prints for `script`, or `None` if that takes longer than `patience`.
    pub fn ask(&self, script: &str, clock: &Clock, patience: Duration) -> Result<Option<String>, Undecided> {
        let died = || Undecided::Z3Failed("it ended unexpectedly".into());
        self.requests.send(format!("{script}\n(echo \"{END}\")\n")).map_err(|_| died())?;
        let start = clock.used();
        while clock.used().saturating_sub(start) < patience {
            clock.poll_pausing(|paused| os::pause(&self.child, paused))?;
            match self.replies.recv_timeout(SLICE / 2) {
                Ok(reply) => {
                    return match reply.lines().find(|line| line.starts_with("(error")) {
                        Some(error) => Err(Undecided::Z3Failed(error.into())),
                        None => Ok(Some(reply)),
                    };
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(died()),
            }
        }
        Ok(None)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        os::kill_group(&self.child);
        // These fail only if the process is gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[cfg(target_os = "linux")]
mod os {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};

    /// Gives the process a group of its own, in case it is a wrapper script, and has it killed even if we are.
    pub fn tie_to_this_thread(command: &mut Command) {
        let on_start = || {
            // SAFETY: this `prctl` takes plain integers and touches no memory.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
            Ok(())
        };
        // SAFETY: `on_start` makes one system call and neither allocates nor locks, so it may run after `fork`.
        unsafe { command.process_group(0).pre_exec(on_start) };
    }

    /// Keeps Z3 from using the processor while its strategy has no seat.
    pub fn pause(child: &Child, paused: bool) {
        signal(child, if paused { libc::SIGSTOP } else { libc::SIGCONT });
    }

    pub fn kill_group(child: &Child) {
        signal(child, libc::SIGKILL);
    }

    fn signal(child: &Child, signal: libc::c_int) {
        // SAFETY: `killpg` touches no memory. The child has not been waited for, so the group is still its own.
        unsafe { libc::killpg(child.id() as libc::pid_t, signal) };
    }
}

/// Elsewhere a paused process could be orphaned for good, so Z3 runs on while its strategy waits.
#[cfg(not(target_os = "linux"))]
mod os {
    use std::process::{Child, Command};

    pub fn tie_to_this_thread(_: &mut Command) {}
    pub fn pause(_: &Child, _: bool) {}
    pub fn kill_group(_: &Child) {}
}
