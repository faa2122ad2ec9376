//! The queue under both kinds of channel.

use crate::execution::{Current, Gap, Op, Spin};
use crate::order::{Epoch, SyncClock};
use crate::report::Site;
use crate::schedule::{Interrupted, Target, Wait, Waiters, Woken};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::mpsc::{RecvTimeoutError, TrySendError};
use std::time::Duration;

pub(super) struct Channel<T>(Spin<State<T>>);

/// The messages that a receiver has taken from an unbounded queue all at once. They come before
/// those in the queue, and it gets at them without disturbing the senders.
pub(super) struct Inbox<T>(RefCell<VecDeque<Message<T>>>);

impl<T> Inbox<T> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }
}

struct Message<T> {
    value: T,
    clock: SyncClock,
    /// Not 0 if its sender waits for it to be received, as on a channel with no room.
    ticket: u64,
}

impl<T> Message<T> {
    #[inline(always)]
    fn new(value: T) -> Self {
        let (clock, ticket) = (SyncClock::new(), 0);
        Self {
            value,
            clock,
            ticket,
        }
    }
}

#[repr(C)]
struct State<T> {
    queue: VecDeque<Message<T>>,
    has_receiver: bool,
    receivers: Waiters,
    capacity: Option<usize>,
    /// How many more sends go into room that no receive has made.
    fresh_room: usize,
    /// The receives that sends have yet to be ordered after, each with its message's ticket.
    receives: VecDeque<(u64, SyncClock)>,
    blocked_senders: Waiters,
    /// On a channel with no room, the receive that is waiting for a message.
    offer: Option<SyncClock>,
    senders: usize,
    /// When the latest handle was dropped.
    hung_up: Epoch,
}

/// Receives the first of `messages`. A clock is large, so it is used where it lies.
#[inline(always)]
fn take_first<T>(messages: &mut VecDeque<Message<T>>, thread: &mut Current) -> Option<T> {
    thread.acquire(&messages.front()?.clock);
    Some(messages.pop_front()?.value)
}

impl<T> State<T> {
    #[inline(always)]
    fn has_room(&self) -> bool {
        match self.capacity {
            None => true,
            Some(0) => self.queue.is_empty() && self.offer.is_some(),
            Some(_) => self.fresh_room > 0 || !self.receives.is_empty(),
        }
    }

    /// Takes the room that a message has just filled. Send k + n is ordered after receive k.
    #[inline(always)]
    fn take_room(&mut self, thread: &mut Current) -> Woken {
        match (self.capacity, self.receives.front()) {
            (None, _) => {}
            (Some(0), _) => thread.acquire(&self.offer.take().expect("there was room")),
            (Some(_), Some((_, receive))) if self.fresh_room == 0 => {
                thread.acquire(receive);
                self.receives.pop_front();
            }
            (Some(_), _) => self.fresh_room -= 1,
        }
        self.receivers.take_one()
    }

    #[inline(always)]
    fn pop(&mut self, thread: &mut Current) -> Option<(T, Woken)> {
        let ticket = self.queue.front()?.ticket;
        let woken = match self.capacity {
            None => Woken::None,
            Some(0) if ticket == 0 => Woken::None,
            Some(capacity) => {
                thread.release(&mut self.receives.push_back_mut((ticket, SyncClock::new())).1);
                match capacity {
                    0 => self.blocked_senders.take_all(),
                    _ => self.blocked_senders.take_one(),
                }
            }
        };
        Some((take_first(&mut self.queue, thread)?, woken))
    }
}

impl<T> Channel<T> {
    pub fn new(capacity: Option<usize>) -> Self {
        Self(Spin::new(State {
            queue: VecDeque::new(),
            capacity,
            fresh_room: capacity.unwrap_or(0),
            receives: VecDeque::new(),
            offer: None,
            senders: 1,
            has_receiver: true,
            hung_up: Epoch::NONE,
            receivers: Waiters::new(),
            blocked_senders: Waiters::new(),
        }))
    }

    /// Sends `value`. If there is no room, it waits for some if it `blocks`.
    #[inline]
    pub fn send(&self, value: T, blocks: bool, site: Site) -> Result<(), TrySendError<T>> {
        let thread = &mut Current::enter(Op::Send, self, site);
        let mut state = self.0.lock_as(thread);
        if state.has_receiver && state.has_room() {
            let message = state.queue.push_back_mut(Message::new(value));
            thread.release(&mut message.clock);
            let woken = state.take_room(thread);
            drop(state);
            woken.wake();
            return Ok(());
        }
        let (has_receiver, is_rendezvous) = (state.has_receiver, state.capacity == Some(0));
        drop(state);
        let (thread, mut message) = (&mut thread.aside(), Message::new(value));
        thread.release(&mut message.clock);
        let refused = match (has_receiver, blocks) {
            (false, _) => Some(message),
            (true, false) => return Err(TrySendError::Full(message.value)),
            (true, true) if is_rendezvous => self.hand_over(thread, message, site),
            (true, true) => self.wait_for_room(thread, message, site),
        };
        // A destructor that says goodbye to a stopped thread would abort on an error.
        match refused.filter(|_| !thread.is_stopped()) {
            None => {
                thread.abandon_wait();
                Ok(())
            }
            Some(message) => {
                thread.heard(self.0.lock().hung_up, Gap::Disconnect, site);
                Err(TrySendError::Disconnected(message.value))
            }
        }
    }

    /// Returns the message if it could not be sent.
    #[cold]
    fn wait_for_room(
        &self,
        thread: &mut Current,
        message: Message<T>,
        site: Site,
    ) -> Option<Message<T>> {
        let mut message = Some(message);
        let attempt = |thread: &mut Current, state: &mut State<T>| {
            if !state.has_receiver {
                return Some(Woken::None);
            }
            state.has_room().then(|| {
                state.queue.extend(message.take());
                state.take_room(thread)
            })
        };
        let wait = Wait::forever(Target::Send, site);
        let woken = thread.block_on(&wait, &self.0, |it| &mut it.blocked_senders, attempt);
        woken.unwrap_or_default().wake();
        message
    }

    /// Queues the message and waits for its receive. Returns it if there will be none.
    #[cold]
    fn hand_over(
        &self,
        thread: &mut Current,
        message: Message<T>,
        site: Site,
    ) -> Option<Message<T>> {
        let ticket = thread.unique();
        let mut state = self.0.lock();
        state.queue.push_back(Message { ticket, ..message });
        let woken = state.receivers.take_one();
        drop(state);
        woken.wake();
        let attempt = |thread: &mut Current, state: &mut State<T>| {
            let index = state
                .receives
                .iter()
                .position(|(theirs, _)| *theirs == ticket);
            match index.and_then(|index| state.receives.remove(index)) {
                Some((_, clock)) => {
                    thread.acquire(&clock);
                    Some(())
                }
                None => (!state.has_receiver).then_some(()),
            }
        };
        let wait = Wait::forever(Target::Send, site);
        let _ = thread.block_on(&wait, &self.0, |it| &mut it.blocked_senders, attempt);
        let queue = &mut self.0.lock().queue;
        queue.remove(queue.iter().position(|it| it.ticket == ticket)?)
    }

    /// Receives a message, waiting for at most `timeout`, or without end.
    #[inline]
    pub fn receive(
        &self,
        inbox: &Inbox<T>,
        timeout: Option<Duration>,
        site: Site,
    ) -> Result<T, RecvTimeoutError> {
        let thread = &mut Current::enter(Op::Receive, self, site);
        let inbox = &mut *inbox.0.borrow_mut();
        if let Some(value) = take_first(inbox, thread) {
            return Ok(value);
        }
        let mut state = self.0.lock_as(thread);
        let popped = state.pop(thread);
        if state.capacity.is_none() {
            std::mem::swap(&mut state.queue, inbox);
        }
        drop(state);
        let (value, woken) = match popped {
            Some(popped) => popped,
            None => self.wait_for_message(&mut thread.aside(), timeout, site)?,
        };
        woken.wake();
        Ok(value)
    }

    #[cold]
    fn wait_for_message(
        &self,
        thread: &mut Current,
        timeout: Option<Duration>,
        site: Site,
    ) -> Result<(T, Woken), RecvTimeoutError> {
        let attempt = |thread: &mut Current, state: &mut State<T>, stays: bool| {
            let mut result = state.pop(thread).map(Ok);
            if result.is_none() && state.senders == 0 {
                thread.heard(state.hung_up, Gap::Disconnect, site);
                result = Some(Err(RecvTimeoutError::Disconnected));
            }
            if result.is_some() || !stays {
                state.offer = None;
            } else if state.capacity == Some(0) && state.offer.is_none() {
                thread.release(state.offer.insert(SyncClock::new()));
            }
            result
        };
        let mut interruption = Interrupted::TimedOut;
        if timeout != Some(Duration::ZERO) {
            let deadline = timeout.map(|timeout| thread.deadline(timeout));
            let wait = Wait {
                target: Target::Receive,
                site,
                deadline,
            };
            let staying = |thread: &mut Current, state: &mut State<T>| attempt(thread, state, true);
            match thread.block_on(&wait, &self.0, |it| &mut it.receivers, staying) {
                Ok(result) => return result,
                Err(why) => interruption = why,
            }
        }
        // A sender may have taken the offer up just now.
        let last = attempt(thread, &mut self.0.lock(), false);
        last.unwrap_or_else(|| {
            if interruption == Interrupted::TimedOut {
                return Err(RecvTimeoutError::Timeout);
            }
            thread.abandon_wait();
            // It cannot unwind. The senders can, and will have answered or hung up soon.
            let leaving = |thread: &mut Current, state: &mut State<T>| {
                let is_late = timeout.is_some()
                    || thread.execution.stopped_for() > Some(crate::execution::GRACE / 4);
                attempt(thread, state, false)
                    .or(is_late.then_some(Err(RecvTimeoutError::Disconnected)))
            };
            thread.poll_on(&self.0, false, leaving)
        })
    }

    pub fn add_sender(&self) {
        self.0.lock().senders += 1;
    }

    pub fn drop_sender(&self) {
        let thread = &mut Current::enter_dropping(Op::Count, self);
        let mut state = self.0.lock();
        state.senders -= 1;
        state.hung_up = thread.epoch();
        let woken = (state.senders == 0).then(|| state.receivers.take_all());
        drop(state);
        woken.unwrap_or_default().wake();
    }

    /// Drops the queued messages. That receives them: their destructors may use what they own.
    pub fn drop_receiver(&self, inbox: &Inbox<T>) {
        let thread = &mut Current::enter_dropping(Op::Count, self);
        let mut state = self.0.lock();
        (state.has_receiver, state.hung_up) = (false, thread.epoch());
        let queue = inbox
            .0
            .take()
            .into_iter()
            .chain(std::mem::take(&mut state.queue));
        let (awaited, discarded): (VecDeque<_>, VecDeque<_>) = queue.partition(|it| it.ticket != 0);
        state.queue = awaited;
        let woken = state.blocked_senders.take_all();
        drop(state);
        woken.wake();
        for message in discarded
            .into_iter()
            .filter(|_| std::mem::needs_drop::<T>())
        {
            Current::get().acquire(&message.clock);
        }
    }
}
