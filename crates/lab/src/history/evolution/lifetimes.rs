//! Estimates link lifetimes with the Kaplan–Meier estimator. Links still present at the end are right-censored.

/// Ages are binned evenly in their square root, since many links live briefly.
const BINS: usize = 60;

pub(super) struct Lifetimes {
    /// The first and the last epoch.
    span: [f64; 2],
    /// The epoch at which each link was last added, or `None` if it has not been added since the start.
    births: Vec<Option<f32>>,
    /// Counts by age bin, for the initial links (index 0) and for links added later (index 1).
    died: [[u64; BINS]; 2],
    alive: [[u64; BINS]; 2],
}

impl Lifetimes {
    pub fn new(links: usize, span: [f64; 2]) -> Self {
        Self {
            span,
            births: vec![None; links],
            died: [[0; BINS]; 2],
            alive: [[0; BINS]; 2],
        }
    }

    /// Records a link's switches between two epochs, assuming that they were evenly spaced.
    pub fn switch(
        &mut self,
        link: usize,
        mut is_present: bool,
        switches: u64,
        [from, to]: [f64; 2],
    ) {
        for switch in 0..switches {
            let epoch = from + (to - from) * (switch as f64 + 0.5) / switches as f64;
            if is_present {
                let (group, bin) = self.age(link, epoch);
                self.died[group][bin] += 1;
            } else {
                self.births[link] = Some(epoch as f32);
            }
            is_present = !is_present;
        }
    }

    /// Records that the link is still present at the last epoch.
    pub fn outlive(&mut self, link: usize) {
        let (group, bin) = self.age(link, self.span[1]);
        self.alive[group][bin] += 1;
    }

    fn age(&self, link: usize, epoch: f64) -> (usize, usize) {
        let [first, last] = self.span;
        let share = (epoch - self.births[link].map_or(first, f64::from)) / (last - first);
        let bin = (share.sqrt() * BINS as f64) as usize;
        (usize::from(self.births[link].is_some()), bin.min(BINS - 1))
    }

    /// The survival curves of the initial links and of the later ones. Each ends at the age of its oldest link.
    pub fn survival(&self) -> [Vec<[f64; 2]>; 2] {
        [0, 1].map(|group| {
            let (died, alive) = (&self.died[group], &self.alive[group]);
            let mut left: u64 = died.iter().chain(alive).sum();
            let (mut curve, mut share) = (Vec::from_iter((left > 0).then_some([0.0, 1.0])), 1.0);
            for bin in 0..BINS {
                if left == 0 {
                    break;
                }
                share *= 1.0 - died[bin] as f64 / left as f64;
                left -= died[bin] + alive[bin];
                let age = (self.span[1] - self.span[0]) * ((bin + 1) as f64 / BINS as f64).powi(2);
                curve.push([age, share]);
            }
            curve
        })
    }
}
