//! A policy behind a trait object, so that the shared checks are compiled once, not once a policy.

use std::any::Any;

use bandit_core::{Choice, ContextualPolicy, Error, Generator, Ticket};

/// A policy that can be cloned and shared between threads, as the simulator needs too.
///
/// It is implemented for every such policy.
pub trait Playable:
    ContextualPolicy<Context: Send + 'static, Ticket: 'static> + Clone + Send + Sync + 'static
{
}

impl<P> Playable for P where
    P: ContextualPolicy<Context: Send + 'static, Ticket: 'static> + Clone + Send + Sync + 'static
{
}

pub(super) struct Decision {
    pub(super) choice: Choice,
    ticket: Box<dyn Any>,
}

pub(super) type Boxed<C> = Box<dyn DynPolicy<C>>;

pub(super) trait DynPolicy<C: ?Sized>: Any + Send {
    fn decide(&mut self, context: &C, rng: &mut Generator) -> Result<Decision, Error>;
    fn learn(&mut self, decision: &Decision, reward: f64) -> Result<(), Error>;
    fn take_back(&mut self, decision: Decision);
    fn duplicate(&self) -> Boxed<C>;
}

pub(super) fn erase<P: Playable>(policy: P) -> Boxed<P::Context> {
    Box::new(policy)
}

/// [`Policy::select`](bandit_core::Policy::select). A policy's step may be a lot of inlined code,
/// which a call through the trait object does not repeat.
pub(super) fn select(policy: &mut dyn DynPolicy<()>, rng: &mut Generator) -> Choice {
    policy.decide(&(), rng).expect("a policy without context cannot refuse to choose").choice
}

/// [`Policy::update`](bandit_core::Policy::update), in the same way.
pub(super) fn update(
    policy: &mut dyn DynPolicy<()>,
    choice: Choice,
    reward: f64,
) -> Result<(), Error> {
    policy.learn(&Decision::new(choice), reward)
}

impl Decision {
    pub(super) fn new<T: Ticket + 'static>(ticket: T) -> Self {
        Self { choice: ticket.choice(), ticket: Box::new(ticket) }
    }

    pub(super) fn ticket<T: 'static>(&self) -> &T {
        self.ticket.downcast_ref().expect("a ticket goes back to the type that issued it")
    }
}

impl<P: Playable> DynPolicy<P::Context> for P {
    fn decide(&mut self, context: &P::Context, rng: &mut Generator) -> Result<Decision, Error> {
        self.select_for(context, rng).map(Decision::new)
    }

    fn learn(&mut self, decision: &Decision, reward: f64) -> Result<(), Error> {
        self.update_for(decision.ticket(), reward)
    }

    fn take_back(&mut self, decision: Decision) {
        if let Ok(ticket) = decision.ticket.downcast() {
            self.recycle(*ticket);
        }
    }

    fn duplicate(&self) -> Boxed<P::Context> {
        erase(self.clone())
    }
}
