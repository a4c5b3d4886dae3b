//! Places panels left to right on Grafana's 24 columns.

use std::collections::HashSet;

use super::grafana::{GridPosition, Panel, PlacedPanel};
use super::panel;
use crate::units::sha256_hex;

const COLUMNS: u32 = 24;

#[derive(Default)]
pub struct Grid {
    panels: Vec<PlacedPanel>,
    x: u32,
    y: u32,
    line_height: u32,
    next_id: u32,
    used_ids: HashSet<u32>,
}

impl Grid {
    /// Ids come from `key`, so that links to panels survive adding another SLO.
    pub fn row(&mut self, key: &str, title: &str) {
        let hash = u32::from_str_radix(&sha256_hex(key.as_bytes())[..5], 16).unwrap_or(0);
        self.next_id = hash * 100 + 1;
        self.add(COLUMNS, 1, panel::row(title));
    }

    pub fn add(&mut self, width: u32, height: u32, panel: Panel) {
        if self.x + width > COLUMNS {
            self.end_line();
        }
        while !self.used_ids.insert(self.next_id) {
            self.next_id += 1;
        }
        let grid_pos = GridPosition { x: self.x, y: self.y, w: width, h: height };
        self.panels.push(PlacedPanel { panel, id: self.next_id, grid_pos });
        self.x += width;
        self.line_height = self.line_height.max(height);
    }

    pub fn end_line(&mut self) {
        self.y += std::mem::take(&mut self.line_height);
        self.x = 0;
    }

    pub fn into_panels(self) -> Vec<PlacedPanel> {
        self.panels
    }
}
