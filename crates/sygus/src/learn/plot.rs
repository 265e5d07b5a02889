//! The two plots of a training run: problems solved per iteration, and over time.

use std::path::Path;

use plotters::prelude::{
    ChartBuilder, Color, IntoDrawingArea, LineSeries, Palette, Palette99, PathElement, SVGBackend, SeriesLabelPosition,
    WHITE,
};

use super::train::Iteration;
use crate::{Error, files};

type Curve = (String, Vec<(f64, f64)>);

pub(super) fn draw(folder: &Path, history: &[Iteration], seconds: f64) -> Result<(), Error> {
    let count = |times: &[Option<f64>]| times.iter().flatten().count() as f64;
    let per_iteration = |name: &str, set: fn(&Iteration) -> &[Option<f64>]| {
        (name.to_owned(), history.iter().enumerate().map(|(at, result)| (at as f64, count(set(result)))).collect())
    };
    let curves =
        [per_iteration("training", |result| &result.training), per_iteration("held out", |result| &result.held_out)];
    chart(&folder.join("solved-per-iteration.svg"), "iteration", history.len().max(2) as f64 - 1.0, &curves)?;

    let over_time = |(at, result): (usize, &Iteration)| {
        let mut times: Vec<_> =
            result.training.iter().chain(&result.held_out).flatten().map(|t| t.min(seconds)).collect();
        times.sort_by(f64::total_cmp);
        let end = (seconds, times.len() as f64);
        let points = times.into_iter().zip(1..).map(|(time, solved)| (time, f64::from(solved)));
        (format!("iteration {at}"), points.chain([end]).collect())
    };
    let curves: Vec<_> = history.iter().enumerate().map(over_time).collect();
    chart(&folder.join("solved-over-time.svg"), "seconds", seconds, &curves)
}

fn chart(path: &Path, x_label: &str, width: f64, curves: &[Curve]) -> Result<(), Error> {
    let height = curves.iter().flat_map(|(_, points)| points).fold(1.0, |height, point| point.1.max(height));
    let mut svg = String::new();
    let mut render = || -> Result<(), Box<dyn std::error::Error>> {
        let area = SVGBackend::with_string(&mut svg, (640, 400)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut builder = ChartBuilder::on(&area);
        builder.margin(16).x_label_area_size(40).y_label_area_size(56);
        let mut chart = builder.build_cartesian_2d(0.0..width, 0.0..1.05 * height)?;
        let whole = |solved: &f64| format!("{solved:.0}");
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_desc(x_label)
            .y_desc("problems solved")
            .y_label_formatter(&whole)
            .draw()?;
        for (index, (name, points)) in curves.iter().enumerate() {
            let style = Palette99::pick(index).stroke_width(2);
            let series = chart.draw_series(LineSeries::new(points.iter().copied(), style))?;
            series.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        chart.configure_series_labels().position(SeriesLabelPosition::LowerRight).background_style(WHITE).draw()?;
        Ok(area.present()?)
    };
    render().map_err(|cause| Error::file(path, cause))?;
    files::write(path, &svg)
}
