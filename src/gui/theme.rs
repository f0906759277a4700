//! Fonts, colours and spacing.

use egui::{
    Color32, Context, CornerRadius, FontDefinitions, FontFamily, FontId, Stroke, TextStyle, Theme,
    Ui, vec2,
};
use rbmscope_figures::OWN_FONTS;
use rbmscope_figures::palette::{self, Colour, Rgb};
use rbmscope_lab::history::Record;

pub const ACCENT: Color32 = colour(palette::BLUE);
pub const HIGHLIGHT: Color32 = Color32::from_rgb(255, 200, 0);

pub const fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn arm_colour(ui: &Ui, record: &Record, arm: usize) -> Color32 {
    figure_colour(Colour::of_arm(record, arm), ui.visuals().dark_mode)
}

pub fn figure_colour(of: Colour, dark: bool) -> Color32 {
    colour(of.rgb(dark))
}

pub fn install(context: &Context) {
    let ([text, code], mut fonts) = (OWN_FONTS, FontDefinitions::empty());
    let own = [
        ("text", text),
        ("code", code),
        // A browser draws the few signs that those two fonts lack, so the site need not carry this one.
        #[cfg(not(target_family = "wasm"))]
        ("signs", epaint_default_fonts::EMOJI_ICON),
    ];
    for &(name, font) in &own {
        fonts
            .font_data
            .insert(name.to_owned(), egui::FontData::from_static(font).into());
    }
    // Each family falls back on the other fonts, since the proportional one lacks arrows and several signs.
    let mut names = Vec::from_iter(own.iter().map(|(name, _)| name.to_string()));
    fonts
        .families
        .insert(FontFamily::Proportional, names.clone());
    names.swap(0, 1);
    fonts.families.insert(FontFamily::Monospace, names);
    context.set_fonts(fonts);
    context.options_mut(|options| options.fallback_theme = Theme::Light);
    for (theme, [panel, page, button, line, text, weak]) in [
        (
            Theme::Light,
            [
                [243, 245, 248],
                [255; 3],
                [255; 3],
                [205, 210, 218],
                [20, 26, 36],
                [84, 92, 106],
            ],
        ),
        (
            Theme::Dark,
            [
                [31, 34, 40],
                [22, 24, 29],
                [48, 52, 61],
                [70, 76, 88],
                [232, 235, 240],
                [164, 171, 183],
            ],
        ),
    ] {
        context.style_mut_of(theme, |style| {
            for (text_style, size) in [
                (TextStyle::Body, 13.5),
                (TextStyle::Button, 13.5),
                (TextStyle::Small, 11.5),
                (TextStyle::Heading, 16.0),
            ] {
                style
                    .text_styles
                    .insert(text_style, FontId::proportional(size));
            }
            (style.spacing.item_spacing, style.spacing.button_padding) =
                (vec2(6.0, 4.0), vec2(7.0, 2.0));
            style.spacing.interact_size.y = 20.0;
            style.spacing.slider_rail_height = 4.0;
            style.spacing.scroll = egui::style::ScrollStyle::thin();
            style.interaction.selectable_labels = false;
            let visuals = &mut style.visuals;
            (
                visuals.panel_fill,
                visuals.window_fill,
                visuals.extreme_bg_color,
            ) = (colour(panel), colour(panel), colour(page));
            (visuals.weak_text_color, visuals.slider_trailing_fill) = (Some(colour(weak)), true);
            (visuals.selection.bg_fill, visuals.selection.stroke) =
                (ACCENT, Stroke::new(1.0, Color32::WHITE));
            visuals.error_fg_color = colour(if theme == Theme::Dark {
                [255, 150, 120]
            } else {
                [176, 40, 0]
            });
            let widgets = &mut visuals.widgets;
            (widgets.inactive.weak_bg_fill, widgets.inactive.bg_fill) =
                (colour(button), colour(line));
            (widgets.inactive.bg_stroke, widgets.noninteractive.bg_stroke) = (
                Stroke::new(1.0, colour(line)),
                Stroke::new(1.0, colour(line)),
            );
            for state in [
                &mut widgets.noninteractive,
                &mut widgets.inactive,
                &mut widgets.hovered,
                &mut widgets.active,
                &mut widgets.open,
            ] {
                (state.fg_stroke.color, state.corner_radius) =
                    (colour(text), CornerRadius::same(4));
            }
        });
    }
}
