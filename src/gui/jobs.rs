//! Every job that the window can hand to another thread or, in a browser, to a worker.

use rbmscope_lab::runner::{JobList, JobVisitor, Listed};
use serde::{Deserialize, Serialize};

use super::widgets::Paint;
use super::{dialogs, files, guide, models, panels, recovery, views};

macro_rules! jobs {
    ($($name:ident => $job:ty,)*) => {
        /// A worker is sent one of these names with the job's input.
        #[derive(Clone, Copy, Serialize, Deserialize)]
        pub enum SideJob {
            $($name,)*
        }

        impl JobList for SideJob {
            fn visit(self, visitor: impl JobVisitor) {
                match self {
                    $(Self::$name => visitor.visit::<$job>(),)*
                }
            }
        }

        $(impl Listed for $job {
            type List = SideJob;
            const NAME: SideJob = SideJob::$name;
        })*
    };
}

jobs! {
    CompareWithData => Paint<views::tables::comparison::CompareWithData>,
    CompleteSketch => views::draw::CompleteSketch,
    CopyFigure => dialogs::export::work::CopyFigure,
    CountMistakes => views::mistakes::CountMistakes,
    DrawSamples => Paint<views::chains::DrawSamples>,
    Expect => views::tables::what_if::Expect,
    FindCopy => recovery::FindCopy,
    GatherEvidence => guide::report::GatherEvidence,
    MakeLink => dialogs::link::MakeLink,
    MatchSeeds => views::agreement::MatchSeeds,
    MatchUnits => views::side_by_side::MatchUnits,
    MeasureMixing => views::landscape::MeasureMixing,
    MeasureSpeed => dialogs::gallery::MeasureSpeed,
    MoveChains => views::landscape::chains::MoveChains,
    Open => files::Open,
    PaintCard => Paint<dialogs::card_picture::PaintCard>,
    PaintCorrelations => Paint<views::data::PaintCorrelations>,
    PaintCouplings => Paint<views::tables::couplings::PaintCouplings>,
    PaintExcitingRows => Paint<views::inspector::PaintExcitingRows>,
    PaintFilters => Paint<views::filters::PaintFilters>,
    PaintFormula => Paint<views::formula::preview::PaintFormula>,
    PaintLandscape => Paint<views::landscape::map::PaintLandscape>,
    PaintPreview => Paint<dialogs::export::work::PaintPreview>,
    PaintUnits => Paint<views::overview::PaintUnits>,
    PaintWiringByName => Paint<views::tables::units::PaintWiringByName>,
    ReadMask => files::ReadMask,
    ReadPreview => dialogs::preview::ReadPreview,
    RefinePoints => views::curves::refine::RefinePoints,
    RemoveCopies => recovery::RemoveCopies,
    ReplayEarlyMoments => panels::early_history::ReplayEarlyMoments,
    RunEstimators => views::likelihood::RunEstimators,
    SaveFigure => dialogs::export::work::SaveFigure,
    SumAllStates => views::network::SumAllStates,
    TraceEvolution => Paint<views::evolution::TraceEvolution>,
    TraceLink => models::link_story::TraceLink,
    WriteCopy => recovery::WriteCopy,
    WriteFile => files::WriteFile,
}
