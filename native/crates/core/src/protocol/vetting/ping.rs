//! A ping is answered only once an entry that was made after it has committed. An enclave has no
//! clock, so this is what lets a client's own clock tell that its session may have ended.

use super::{Vetting, lie};
use crate::fault::End;
use crate::ledger::voucher::Facts;
use crate::protocol::Context;
use crate::random::random;

impl Vetting {
    /// Takes ZooKeeper's answer to a client's ping, which proves nothing.
    pub(in crate::protocol) fn defer_ping(&mut self, context: &mut Context) {
        let nonce = random();
        context.notices.pulse(&nonce);
        self.pings.push(nonce);
    }

    /// Lets one more ping be answered. Answers are all alike, and each nonce counts once. So the
    /// client's nth answer comes after a nonce that is no older than its nth ping.
    pub(in crate::protocol) fn pulse(&mut self, context: &mut Context) -> Result<(), End> {
        let facts = self.open_for_reply(context)?.facts;
        let at = self.pings.iter().position(|&it| facts == Facts::Pulse(it));
        let at = at.ok_or_else(|| lie(context, "a ping's voucher is no newer than the ping"))?;
        self.pings.swap_remove(at);
        Ok(())
    }
}
