//! The results as Markdown tables.

use super::measure::Outcome;
use super::row::Group;

impl Outcome<'_> {
    /// Our time as a ratio to the twin's.
    pub fn ratio(&self) -> Option<f64> {
        self.twin.map(|twin| self.ours / twin)
    }

    /// The fastest peer, and our speed as a fraction of its speed.
    pub fn against_peers(&self) -> Option<(&'static str, f64)> {
        let (name, time) = self.peers.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((name, time / self.ours))
    }

    fn line(&self, with_peers: bool) -> String {
        let Outcome { row, ours, .. } = self;
        let rate = (row.work)(row.size as f64) / ours / 1e9;
        let mut cells = vec![format!("`{}`", row.name), row.data.into()];
        if matches!(row.group, Group::Suite | Group::Library) {
            cells.push(format!("{rate:.*} {}", if rate < 100.0 { 2 } else { 0 }, row.unit));
        }
        cells.push(milliseconds(*ours));
        if row.group.has_twins() {
            cells.push(self.twin.map(milliseconds).unwrap_or_default());
            cells.push(self.ratio().map(|ratio| format!("{ratio:.3}")).unwrap_or_default());
        }
        if with_peers {
            let times = self.peers.iter().map(|(name, time)| format!("{name} {}", milliseconds(*time)));
            let speed = |(_, speed)| format!("{:.1}%", speed * 100.0);
            cells.push(times.collect::<Vec<_>>().join(", "));
            cells.push(self.against_peers().map(speed).unwrap_or_default());
        }
        format!("| {} |\n", cells.join(" | "))
    }
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.*}", if seconds < 1e-3 { 4 } else { 3 }, seconds * 1e3)
}

pub fn tables(outcomes: &[Outcome]) -> String {
    let mut text = String::new();
    for group in Group::ALL {
        let members: Vec<_> = outcomes.iter().filter(|outcome| outcome.row.group == group).collect();
        if !members.is_empty() {
            text += &table(group, &members);
        }
    }
    text
}

fn table(group: Group, outcomes: &[&Outcome]) -> String {
    let with_peers = outcomes.iter().any(|outcome| !outcome.peers.is_empty());
    let (first_titles, first_rules) = match group {
        Group::Suite => ("Kernel | Data | Rust's rate", "--- | --- | ---:"),
        Group::Library => ("Function | Data | Rust's rate", "--- | --- | ---:"),
        Group::Ports => ("Port | Data", "--- | ---"),
        Group::Algorithms => ("Algorithm | Data", "--- | ---"),
        Group::Tiles => ("Kernel on tiles | Data", "--- | ---"),
    };
    let (twin_titles, twin_rules) =
        if group.has_twins() { (" Twin, ms | Ratio |", " ---: | ---: |") } else { ("", "") };
    let (titles, rules) =
        if with_peers { (" Peers, ms | Our speed to the best |", " --- | ---: |") } else { ("", "") };
    let mut text = format!("\n| {first_titles} | Rust, ms |{twin_titles}{titles}\n");
    text += &format!("| {first_rules} | ---: |{twin_rules}{rules}\n");
    text.extend(outcomes.iter().map(|outcome| outcome.line(with_peers)));
    text += "\n";

    let logarithms: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.ratio()).map(f64::ln).collect();
    if !logarithms.is_empty() {
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        text += &format!("The geometric mean of the ratios is {mean:.3}. ");
    }
    let ratios = outcomes.iter().filter_map(|outcome| Some((outcome.row.name, outcome.ratio()?)));
    if let Some((name, ratio)) = ratios.max_by(|(_, a), (_, b)| a.total_cmp(b)) {
        text += &format!("The worst is {ratio:.3}, in `{name}`. ");
    }
    if let Some(widest) = outcomes.iter().max_by(|a, b| a.spread.total_cmp(&b.spread)) {
        let (percent, name) = (widest.spread * 100.0, widest.row.name);
        text += &format!("The widest interquartile range is {percent:.1}% of its median, in `{name}`.\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::super::chart::chart;
    use super::super::{Peer, Row};
    use super::*;

    const ROW: Row = Row { name: "a", size: 1 << 30, peers: &[Peer::Copy; 2], ..Row::DEFAULT };

    fn outcome(twin: Option<f64>, peers: &[f64]) -> Outcome<'static> {
        let peers = ["x", "y"].into_iter().zip(peers.iter().map(|time| time / 1e3)).collect();
        Outcome { row: &ROW, ours: 1e-3, twin: twin.map(|time| time / 1e3), peers, spread: 0.01 }
    }

    #[test]
    fn the_table_and_the_chart_show_the_figures() {
        let outcomes = [outcome(Some(2.0), &[3.0, 0.95]), outcome(Some(0.125), &[]), outcome(None, &[])];
        let (text, chart) = (tables(&outcomes), chart(&outcomes));
        let line = "| `a` |  | 1074 GB/s | 1.000 | 2.000 | 0.500 | x 3.000, y 0.9500 | 95.0% |";
        assert!(text.contains(line) && text.contains("ratios is 2.000."), "{text}");
        assert!(chart.contains(">200% of CUDA C++<") && chart.contains(">95% of y<"), "{chart}");
    }

    #[test]
    fn the_ports_have_a_table_with_its_own_mean_and_worst_row() {
        let rows = ["b", "c"].map(|name| Row { name, ..Row::PORT });
        let port = |row, twin| Outcome { row, ..outcome(Some(twin), &[]) };
        let text = tables(&[outcome(Some(0.125), &[]), port(&rows[0], 1.25), port(&rows[1], 0.9)]);
        assert!(text.contains("| `b` |  | 1.000 | 1.250 | 0.800 |"), "{text}");
        let summary = "ratios is 0.943. The worst is 1.111, in `c`.";
        assert!(text.contains(summary), "{text}");
    }
}
