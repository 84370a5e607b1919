//! The results as Markdown tables, with the targets that hold and those that do not.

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

    fn verdict(&self) -> &'static str {
        let twin = self.ratio().is_some_and(|ratio| ratio > self.row.group.limit());
        let peers = self.against_peers().is_some_and(|(_, speed)| speed < self.row.target);
        match (twin, peers) {
            (true, true) => "**misses both**",
            (true, false) => "**misses the twin**",
            (false, true) => "**misses the peer**",
            _ if self.twin.is_none() || self.peers.len() < self.row.peers.len() => "not all measured",
            _ => "hold",
        }
    }

    fn line(&self, with_peers: bool) -> String {
        let Outcome { row, ours, .. } = self;
        let rate = (row.work)(row.size as f64) / ours / 1e9;
        let mut cells = vec![
            format!("`{}`", row.name),
            row.data.into(),
            format!("{rate:.*} {}", if rate < 100.0 { 2 } else { 0 }, row.unit),
            milliseconds(*ours),
            self.twin.map(milliseconds).unwrap_or_default(),
            self.ratio().map(|ratio| format!("{ratio:.3}")).unwrap_or_default(),
        ];
        if with_peers {
            let times = self.peers.iter().map(|(name, time)| format!("{name} {}", milliseconds(*time)));
            let speed = |(_, speed)| format!("{:.1}% ({:.0}%)", speed * 100.0, row.target * 100.0);
            cells.push(times.collect::<Vec<_>>().join(", "));
            cells.push(self.against_peers().map(speed).unwrap_or_default());
        }
        format!("| {} | {} |\n", cells.join(" | "), self.verdict())
    }
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.*}", if seconds < 1e-3 { 4 } else { 3 }, seconds * 1e3)
}

pub fn tables(outcomes: &[Outcome]) -> String {
    let mut text = String::new();
    for group in [Group::Suite, Group::Library] {
        let members: Vec<_> = outcomes.iter().filter(|outcome| outcome.row.group == group).collect();
        if !members.is_empty() {
            text += &table(group, &members);
        }
    }
    text
}

fn table(group: Group, outcomes: &[&Outcome]) -> String {
    let with_peers = outcomes.iter().any(|outcome| !outcome.peers.is_empty());
    let first = if group == Group::Suite { "Kernel" } else { "Function" };
    let (titles, rules) = if with_peers {
        (" Peers, ms | Our speed to the best (target) |", " --- | ---: |")
    } else {
        ("", "")
    };
    let mut text =
        format!("\n| {first} | Data | Rust's rate | Rust, ms | Twin, ms | Ratio |{titles} Targets |\n");
    text += &format!("| --- | --- | ---: | ---: | ---: | ---: |{rules} --- |\n");
    text.extend(outcomes.iter().map(|outcome| outcome.line(with_peers)));
    text += "\n";

    let logarithms: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.ratio()).map(f64::ln).collect();
    if !logarithms.is_empty() {
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        let verdict = if mean <= 1.0 { "holds" } else { "**misses**" };
        text += &format!("A ratio may be {:.2} at most. Their geometric mean is {mean:.3}", group.limit());
        text += &if group == Group::Suite {
            format!(", which {verdict} the target of 1.00. ")
        } else {
            ". ".into()
        };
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

    const ROW: Row = Row { name: "a", size: 1 << 30, peers: &[Peer::Copy; 2], target: 0.9, ..Row::DEFAULT };

    fn outcome(twin: Option<f64>, peers: &[f64]) -> Outcome<'static> {
        let peers = ["x", "y"].into_iter().zip(peers.iter().map(|time| time / 1e3)).collect();
        Outcome { row: &ROW, ours: 1e-3, twin: twin.map(|time| time / 1e3), peers, spread: 0.01 }
    }

    #[test]
    fn a_row_holds_only_if_all_was_measured_and_is_within_its_target() {
        assert_eq!(outcome(Some(0.96), &[2.0, 0.91]).verdict(), "hold");
        assert_eq!(outcome(Some(0.95), &[2.0, 0.91]).verdict(), "**misses the twin**");
        assert_eq!(outcome(Some(0.96), &[2.0, 0.89]).verdict(), "**misses the peer**");
        assert_eq!(outcome(Some(0.95), &[0.89]).verdict(), "**misses both**");
        assert_eq!(outcome(Some(0.96), &[2.0]).verdict(), "not all measured");
        assert_eq!(outcome(None, &[2.0, 0.91]).verdict(), "not all measured");
    }

    #[test]
    fn the_table_and_the_chart_show_the_figures() {
        let outcomes = [outcome(Some(2.0), &[3.0, 0.95]), outcome(Some(0.125), &[]), outcome(None, &[])];
        let (text, chart) = (tables(&outcomes), chart(&outcomes));
        let line = "| `a` |  | 1074 GB/s | 1.000 | 2.000 | 0.500 | x 3.000, y 0.9500 | 95.0% (90%) | hold |";
        assert!(text.contains(line) && text.contains("mean is 2.000, which **misses**"), "{text}");
        assert!(chart.contains(">200% of CUDA C++<") && chart.contains(">95% of y<"), "{chart}");
    }
}
