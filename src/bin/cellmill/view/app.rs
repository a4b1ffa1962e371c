//! The window: which model is open, what is being built, and which dialog is up.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use eframe::CreationContext;
use eframe::egui::{CentralPanel, Context, Frame, Id, Modal, Popup, Ui, ViewportCommand, Visuals};

use super::canvas::Canvas;
use super::catalogue::Catalogue;
use super::device::{Health, NO_DRIVER};
use super::export::{Export, State};
use super::keys::{self, Action};
use super::live::{Errand, Live, News};
use super::quad::Gpu;
use super::source::{Build, Source};
use super::{bars, overlay, theme};
use crate::options::World;

/// How long good news stays in the status line.
const LINGER: Duration = Duration::from_secs(5);

enum Dialog {
    Catalogue,
    Export(Export),
    Keys,
}

pub struct App<'a> {
    gpu: Gpu,
    adapter: String,
    health: Health,
    /// Why the command fails, once the window has closed.
    failure: &'a OnceCell<String>,
    /// The command's options, of which a model picked later takes those that suit any.
    options: World,
    starts_paused: bool,
    /// The bytes that a recording may take.
    recording: u64,
    source: Option<Source>,
    build: Option<Build>,
    /// Whether the build is the one that the command asked for, whose failure is the command's.
    is_first: bool,
    live: Option<Live>,
    canvas: Canvas,
    catalogue: Catalogue,
    dialog: Option<Dialog>,
    shows_panels: bool,
    /// Why the file cannot run, until it is mended.
    mistake: Option<String>,
    /// Any other error, until it is dismissed.
    error: Option<String>,
    news: Option<(String, Instant)>,
    title: String,
}

impl<'a> App<'a> {
    pub fn new(
        creation: &CreationContext,
        options: World,
        first: Option<Source>,
        args: &super::Args,
        failure: &'a OnceCell<String>,
    ) -> Result<Self, &'static str> {
        let (context, state) = (&creation.egui_ctx, creation.wgpu_render_state.as_ref());
        let state = state.ok_or(NO_DRIVER)?;
        theme::install(context);
        let mut app = Self {
            health: Health::new(&state.device, context),
            gpu: Gpu::new(state),
            adapter: state.adapter.get_info().name,
            failure,
            options,
            starts_paused: args.paused,
            recording: args.recording,
            source: None,
            build: None,
            is_first: false,
            live: None,
            canvas: Canvas::new(),
            catalogue: Catalogue::default(),
            dialog: Some(Dialog::Catalogue),
            shows_panels: true,
            mistake: None,
            error: None,
            news: None,
            title: String::new(),
        };
        if let Some(source) = first {
            app.open(source, context);
            app.is_first = app.build.is_some();
        }
        Ok(app)
    }

    /// Opens a `MODEL`, or says in the catalogue's dialog why not.
    fn pick(&mut self, model: String, context: &Context) {
        match Source::open(self.options.for_model(model), false) {
            Ok(source) => self.open(source, context),
            Err(error) => {
                self.catalogue.error = Some(error.to_string());
                self.dialog = Some(Dialog::Catalogue);
            }
        }
    }

    fn open(&mut self, source: Source, context: &Context) {
        source.watch(context);
        (self.source, self.live, self.dialog) = (Some(source), None, None);
        self.start(context);
    }

    /// Begins to build a start. If the file has a mistake, it is that of the rule that is running.
    fn start(&mut self, context: &Context) {
        let Some(source) = &mut self.source else {
            return;
        };
        (self.build, self.is_first, self.error) = (None, false, None);
        self.mistake = source.model.as_ref().err().cloned();
        let running = self.live.as_ref().map(|live| live.model.clone());
        let Some(model) = source.model.clone().ok().or(running) else {
            return;
        };
        if let Some(live) = &mut self.live {
            source.options.set = live.params.settings(
                &model,
                source.scenario.is_some() || source.options.resume.is_some(),
            );
            live.params.differ_from_start = false;
        }
        self.build = Some(Build::start(
            source,
            &model,
            self.recording,
            &self.gpu,
            context,
        ));
    }

    fn restart(&mut self, context: &Context) {
        self.source.iter_mut().for_each(Source::read_again);
        self.start(context);
    }

    fn fail(&self, why: String, context: &Context) {
        _ = self.failure.set(why);
        context.send_viewport_cmd(ViewportCommand::Close);
    }

    /// Takes in what has happened outside the window: a build, a save, a file dropped on it.
    fn listen(&mut self, context: &Context) {
        if let Some(built) = self.build.as_ref().and_then(Build::take) {
            self.build = None;
            match (built, &mut self.live) {
                (Ok(session), Some(live)) => live.start_over(session),
                (Ok(session), None) => {
                    self.live = Some(Live::new(session, &self.gpu, self.starts_paused))
                }
                (Err(why), _) if self.is_first => self.fail(why, context),
                (Err(why), _) => self.error = Some(why),
            }
        }
        if let Some(source) = &self.source
            && self.build.is_none()
            && source.was_saved()
        {
            match &mut self.live {
                Some(live) => live.saved_file.clone_from(&source.file),
                None => self.restart(context),
            }
        }
        // A start that nothing has touched can follow the parameters at no loss.
        let is_outdated = |live: &Live| live.params.differ_from_start && !live.is_touched;
        if self.live.as_ref().is_some_and(is_outdated) && !context.egui_is_using_pointer() {
            self.restart(context);
        }
        let dropped = context.input(|it| Some(it.raw.dropped_files.first()?.path().to_owned()));
        if let Some(path) = dropped {
            self.pick(path.to_string_lossy().into(), context);
        }
    }

    fn act(&mut self, action: Action, context: &Context) {
        context.request_repaint();
        match (action, &mut self.live) {
            (Action::Quit, _) => context.send_viewport_cmd(ViewportCommand::Close),
            (Action::Catalogue, _) => self.dialog = Some(Dialog::Catalogue),
            (Action::Help, _) => self.dialog = Some(Dialog::Keys),
            (Action::Panels, _) => self.shows_panels ^= true,
            (Action::Restart, _) => self.restart(context),
            (Action::Reseed, _) => {
                if let (Some(Source { options, .. }), Some(live)) = (&mut self.source, &self.live) {
                    options.seed = Some(options.seed.unwrap_or(live.seed).wrapping_add(1));
                }
                self.restart(context);
            }
            (_, None) => {}
            (Action::Export, Some(_)) if self.build.is_some() => {}
            (Action::Export, Some(live)) => self.dialog = Some(Dialog::Export(Export::new(live))),
            (Action::Run, Some(live)) => live.pace.is_running ^= true,
            (Action::Step, Some(live)) => live.pace.step(),
            (Action::Seek(leap), Some(live)) => live.scrubber.leap(leap),
            (Action::Speed(by), Some(live)) => live.pace.shift(by),
            (Action::Clear, Some(live)) => live.errands.push(Errand::Clear),
            (Action::Zoom(factor), Some(live)) => live.camera.magnify(&live.sheet, factor, None),
            (Action::Pan(pixels), Some(live)) => live.camera.pan(pixels),
            (Action::Fit, Some(live)) => live.camera.fit(),
            (Action::Paint(is_held), Some(live)) => live.brush.is_held = is_held,
            (Action::Radius(by), Some(live)) => live.brush.resize(by),
            (Action::NextField, Some(live)) => live.look.cycle(&live.model),
            (Action::Slice(by), Some(live)) => live.sheet.shift(by),
        }
    }

    fn tell(&mut self, news: News) {
        let good = match (news, &mut self.dialog) {
            (News::Reloaded(result), _) => {
                self.mistake = result.err();
                self.mistake.is_none().then(|| "Reloaded the rule".into())
            }
            (News::Saved(Err(why)), Some(Dialog::Export(export))) => {
                export.state = State::Failed(why);
                None
            }
            (News::Saved(Ok(())), Some(Dialog::Export(export))) => {
                let text = format!("Saved {}", export.name.trim());
                self.dialog = None;
                Some(text)
            }
            (News::Saved(Ok(())), _) => None,
            (News::Saved(Err(why)) | News::Failed(why), _) => {
                self.error = Some(why);
                None
            }
        };
        self.news = good.map(|text| (text, Instant::now()));
    }

    fn show_cells(&mut self, ui: &mut Ui, was_covered: bool) {
        let is_held = self.build.is_some()
            || matches!(self.dialog, Some(Dialog::Catalogue | Dialog::Export(_)));
        let rect = ui.max_rect();
        if let Some(live) = &mut self.live {
            self.canvas
                .interact(ui, live, was_covered || self.build.is_some());
            let news = live.advance(ui.ctx(), &self.gpu, is_held);
            self.canvas.paint(ui, live);
            for news in news {
                self.tell(news);
                ui.request_repaint();
            }
        }
        if let (Some(build), Some(source)) = (&self.build, &self.source) {
            overlay::progress(ui, rect, source.name(), build);
        }
        overlay::errors(
            ui,
            rect,
            self.mistake.as_deref(),
            &mut self.error,
            self.live.is_some(),
        );
    }

    fn show_dialog(&mut self, context: &Context) {
        let Some(dialog) = &mut self.dialog else {
            return;
        };
        let frame = Frame::popup(&context.global_style())
            .inner_margin(18)
            .corner_radius(10);
        let modal = Modal::new(Id::unique(std::mem::discriminant(dialog))).frame(frame);
        let mut picked = None;
        let shown = modal.show(context, |ui| match (&mut *dialog, &mut self.live) {
            (Dialog::Catalogue, _) => picked = self.catalogue.show(ui),
            (Dialog::Export(export), Some(live)) => export.show(ui, live),
            _ => keys::help(ui),
        });
        let is_saving = matches!(dialog, Dialog::Export(it) if it.state == State::Saving);
        if let Some(model) = picked {
            self.pick(model, context);
        } else if shown.should_close() && !is_saving {
            self.dialog = None;
        }
        if self.dialog.is_none() {
            // Its box would keep the focus for another frame, and swallow a shortcut.
            context.memory_mut(|memory| memory.stop_text_input());
        }
    }

    /// The generation is left out while it runs, since a title that keeps changing is a nuisance.
    fn title(&self, context: &Context) -> String {
        if matches!(self.dialog, Some(Dialog::Catalogue)) && context.text_edit_focused() {
            return "Open a model - cellmill".into();
        }
        let Some(source) = &self.source else {
            return "cellmill".into();
        };
        let mut states = Vec::from_iter(match (&self.build, &self.live) {
            (Some(_), _) => Some("starting".into()),
            (_, Some(live)) if live.pace.is_running => Some("running".into()),
            (_, Some(live)) => Some(format!("paused at {}", live.generation)),
            _ => None,
        });
        if self.mistake.is_some() || self.error.is_some() {
            states.push("error".into());
        }
        if let Some(Dialog::Export(export)) = &self.dialog {
            states.extend(match export.state {
                State::Fresh if !context.text_edit_focused() => None,
                State::Asking(_) => Some("export: the file exists".into()),
                State::Failed(_) => Some("export failed".into()),
                _ => Some("export".into()),
            });
        }
        format!("{} ({}) - cellmill", source.name(), states.join(", "))
    }
}

impl eframe::App for App<'_> {
    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        let context = &ui.ctx().clone();
        let is_shared = self.build.is_some() || self.live.as_ref().is_some_and(Live::is_shared);
        if let Err(why) = self.health.check(frame, is_shared) {
            self.fail(why, context);
        }
        self.listen(context);
        let is_covered = self.dialog.is_some() || Popup::is_any_open(context);
        let mut actions = keys::take(context, is_covered);
        bars::toolbar(ui, self.live.as_mut(), &mut actions);
        for action in actions {
            self.act(action, context);
        }
        self.news.take_if(|(_, since)| since.elapsed() >= LINGER);
        if let Some(live) = &mut self.live {
            let news = self.news.as_ref().map(|(text, since)| {
                context.request_repaint_after(LINGER.saturating_sub(since.elapsed()));
                &text[..]
            });
            bars::status(ui, live, &self.adapter, news);
            bars::scrubber(ui, live);
            if self.shows_panels {
                bars::sides(ui, live);
            }
        }
        CentralPanel::no_frame().show(ui, |ui| self.show_cells(ui, is_covered));
        self.show_dialog(context);
        let title = self.title(context);
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn clear_color(&self, _: &Visuals) -> [f32; 4] {
        theme::CANVAS.to_normalized_gamma_f32()
    }
}
