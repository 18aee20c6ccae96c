//! A machine alone: its engine in memory, with a meter on each turn.

use std::time::Duration;

use cpu_time::ThreadTime;
use oudler_runtimes::READS_PER_TURN;
use oudler_runtimes::proto::engine::{Engine, Machine, Time, Wait, Wire};
use oudler_runtimes::proto::sim::Recorder;

use super::Sample;

type Answer<M> = Box<dyn FnMut(<M as Machine>::Event) -> Option<<M as Machine>::Command>>;

/// Turns an engine as a runtime would, on a virtual clock.
pub struct Rig<M: Machine, W = Recorder> {
    /// What is done to it directly is not metered.
    pub engine: Engine<M>,
    /// Clear it between steps, or its growth is metered too.
    pub wire: W,
    /// The virtual time.
    pub now: Time,
    answer: Answer<M>,
    cpu: Duration,
    longest: Duration,
}

impl<M: Machine> Rig<M> {
    /// A rig that drops the machine's events.
    pub fn new(engine: Engine<M>) -> Self {
        Rig::with_wire(engine, Recorder::default())
    }
}

impl<M: Machine, W: Wire> Rig<M, W> {
    /// The same, on a wire of the row's own.
    pub fn with_wire(engine: Engine<M>, wire: W) -> Self {
        let (cpu, longest) = Default::default();
        Rig { engine, wire, now: Time::ZERO, answer: Box::new(|_| None), cpu, longest }
    }

    /// Passes each event to `answer`, off the meter, and its command to the next turn.
    pub fn answering(self, answer: impl FnMut(M::Event) -> Option<M::Command> + 'static) -> Self {
        Rig { answer: Box::new(answer), ..self }
    }

    /// A turn that starts with `input`, then all that follow without a wait. Returns the deadline.
    pub fn turn(&mut self, input: impl FnOnce(&mut Engine<M>, Time)) -> Option<Time> {
        let mut wait = self.metered(input);
        while wait == Wait::Again {
            let events = std::iter::from_fn(|| self.engine.next_event());
            let commands: Vec<_> = events.filter_map(&mut self.answer).collect();
            wait = self
                .metered(|engine, now| commands.into_iter().for_each(|it| engine.command(now, it)));
        }
        if let Wait::Until(deadline) = wait { Some(deadline) } else { None }
    }

    /// Gives an input for each item, as many to a turn as a runtime does.
    pub fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut input: impl FnMut(&mut Engine<M>, Time, T),
    ) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            // Making the items is no part of the machine's work.
            let turn: Vec<_> = items.by_ref().take(READS_PER_TURN).collect();
            self.turn(|engine, now| turn.into_iter().for_each(|item| input(engine, now, item)));
        }
    }

    /// Lets time pass, from deadline to deadline.
    pub fn run_for(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(deadline) = self.turn(|_, _| {}).filter(|&deadline| deadline <= end) {
            self.now = deadline;
        }
        self.now = end;
    }

    /// Sets the meter to zero.
    pub fn reset(&mut self) {
        (self.cpu, self.longest) = Default::default();
    }

    /// What the meter shows, for so many operations.
    pub fn sample(&self, operations: u64) -> Sample {
        Sample::new(self.cpu, operations).turned(self.longest)
    }

    fn metered(&mut self, input: impl FnOnce(&mut Engine<M>, Time)) -> Wait {
        let start = ThreadTime::now();
        input(&mut self.engine, self.now);
        let wait = self.engine.flush(self.now, &mut self.wire);
        let turn = start.elapsed();
        (self.cpu, self.longest) = (self.cpu + turn, self.longest.max(turn));
        wait
    }
}
