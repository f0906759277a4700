//! Clicks and types in the window as a user does.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use rbmscope::internals::gui::{App, Launch};
use rbmscope_lab::history::Record;

pub struct Window(pub Harness<'static, App>);

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

impl Window {
    pub fn open(target: &Path, recovery: Option<PathBuf>) -> Self {
        let launch = Launch {
            target: Some(target.to_owned()),
            threads: 2,
            recovery,
        };
        let builder = Harness::builder()
            .with_size(vec2(1440.0, 1000.0))
            .with_step_dt(0.05);
        let mut window =
            Self(builder.build_eframe(|creation| App::new(&creation.egui_ctx, None, launch)));
        window.wait("it opens", |window| {
            window.0.state().update().is_some() || window.shows("⚠")
        });
        window
    }

    /// Opens this experiment, which `place` will hold.
    pub fn on(place: &Path, experiment: &str) -> Self {
        std::fs::write(
            place.join("start.toml"),
            format!("format = 1\n{experiment}"),
        )
        .unwrap();
        Self::open(&place.join("start.toml"), None)
    }

    /// The limit only turns a hang into a failure.
    #[track_caller]
    pub fn wait(&mut self, what: &str, done: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        loop {
            self.0.step();
            if done(self) {
                return self.0.run_steps(2);
            }
            assert!(
                began.elapsed() < Duration::from_secs(300),
                "gave up waiting until {what}; the window says {:?}",
                self.words()
            );
            // The landscape's chains are paced by the window's clock, which would otherwise need hundreds of frames.
            let has_walking_chains = self.shows("Stop chains");
            if has_walking_chains {
                self.0.input_mut().time = Some(self.0.ctx.input(|input| input.time) + 0.2);
            }
            // Frames outrank training, and in a tight loop would take most of its time.
            let is_training = self.0.state().update().is_some_and(|update| update.playing);
            let pause = if has_walking_chains && !is_training {
                Duration::ZERO
            } else {
                began.elapsed() / 4
            };
            std::thread::sleep(pause.clamp(Duration::from_millis(3), Duration::from_millis(80)));
        }
    }

    /// Waits until nothing trains or measures.
    #[track_caller]
    pub fn rest(&mut self) -> Arc<Record> {
        self.wait("it rests", |window| {
            window
                .0
                .state()
                .update()
                .is_some_and(|update| !update.working && !update.playing)
        });
        self.0.state().update().unwrap().record.clone()
    }

    pub fn train_to(&mut self, epoch: f64) {
        self.wait("it trains", |window| {
            window
                .0
                .state()
                .update()
                .is_some_and(|update| update.epoch >= epoch)
        });
    }

    fn words(&self) -> Vec<String> {
        let labels = self.0.query_all_by_role(Role::Label);
        labels.filter_map(|label| label.value()).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    pub fn has(&self, role: Role, name: &str) -> bool {
        self.0
            .query_all_by_role_and_label(role, name)
            .next()
            .is_some()
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, text: &str) {
        self.wait(text, |window| window.shows(text));
    }

    /// Clicks the topmost thing of this name.
    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.0.get_all_by_label(name).last().unwrap().click();
        self.0.run_steps(4);
    }

    #[track_caller]
    pub fn click_when_enabled(&mut self, name: &str) {
        self.wait(name, |window| {
            !window.0.get_by_label(name).accesskit_node().is_disabled()
        });
        self.click(name);
    }

    #[track_caller]
    pub fn click_role(&mut self, role: Role, name: &str) {
        self.0
            .get_all_by_role_and_label(role, name)
            .last()
            .unwrap()
            .click();
        self.0.run_steps(4);
    }

    #[track_caller]
    pub fn open_tab(&mut self, name: &str) {
        if name == "Paint" && !self.has(Role::Button, name) {
            self.open_tab("Your own wiring");
        }
        for (_, question, _) in rbmscope_lab::experiment::Place::ALL {
            if !self.has(Role::Button, name) {
                self.click_role(Role::Button, question);
            }
        }
        // The last place has only one view, and so no tab.
        if name != "Data" {
            self.click_role(Role::Button, name);
        }
    }

    /// Chooses an item of the menu that this button opens.
    #[track_caller]
    pub fn menu(&mut self, button: &str, item: &str) {
        self.click(button);
        self.click(item);
    }

    #[track_caller]
    pub fn choose(&mut self, list: &str, choice: &str) {
        self.0
            .get_all_by_role_and_label(Role::ComboBox, list)
            .last()
            .unwrap()
            .click();
        self.0.run_steps(4);
        self.click(choice);
    }

    #[track_caller]
    pub fn enter(&mut self, role: Role, name: &str, text: &str) {
        self.0
            .get_all_by_role_and_label(role, name)
            .last()
            .unwrap()
            .focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(text.to_owned()));
        self.0.step();
        self.press(Key::Enter);
    }

    pub fn focus(&mut self, role: Role, name: &str) {
        self.0.get_by_role_and_label(role, name).focus();
        self.0.run_steps(4);
    }

    pub fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.0.run_steps(4);
    }

    /// Presses at the first of these shares of a thing's width and height, and moves through the rest.
    #[track_caller]
    pub fn hold(&mut self, role: Role, name: &str, path: &[[f32; 2]]) -> Pos2 {
        let rect = self.0.get_by_role_and_label(role, name).rect();
        let points: Vec<Pos2> = path
            .iter()
            .map(|&[x, y]| rect.min + rect.size() * vec2(x, y))
            .collect();
        for (index, &point) in points.iter().enumerate() {
            self.0.hover_at(point);
            self.0.step();
            if index == 0 {
                self.button(point, true);
            }
        }
        points[points.len() - 1]
    }

    #[track_caller]
    pub fn drag(&mut self, role: Role, name: &str, path: &[[f32; 2]]) {
        let end = self.hold(role, name, path);
        self.button(end, false);
        self.0.run_steps(3);
    }

    pub fn button(&mut self, pos: Pos2, pressed: bool) {
        self.0.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.0.step();
    }

    pub fn drop_file(&mut self, path: &Path) {
        self.0
            .input_mut()
            .dropped_files
            .push(Arc::new(Dropped(path.to_owned())));
        self.0.run_steps(3);
    }

    pub fn press_with_ctrl(&mut self, key: Key) {
        self.0.key_press_modifiers(Modifiers::COMMAND, key);
        self.0.run_steps(3);
    }

    pub fn save(&mut self, menu_item: &str, path: &Path) {
        self.click("File");
        self.click(menu_item);
        self.enter(Role::TextInput, "Path", path.to_str().unwrap());
        self.wait_for_text(&format!("Saved {}", path.display()));
        self.click("Dismiss");
    }
}
