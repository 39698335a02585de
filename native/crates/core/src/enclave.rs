//! Every call that the host can make. It may make them with any bytes, in any order.

use crate::buffer::trim;
use crate::bundle::Bundle;
use crate::format::name::Place;
use crate::format::{NameCache, sequential};
use crate::jute::{Reader, Writer};
use crate::ledger::ticket::{Data, Stamp};
use crate::ledger::{Ledger, value_of};
use crate::provision::Attestation;
use crate::session::{Input, Limits};
use crate::sessions::Sessions;
use crate::{Fault, Platform, sealed};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// What a host can ask of an enclave.
pub mod op {
    pub const FETCH: u32 = 0;
    pub const ATTEST: u32 = 1;
    pub const INSTALL: u32 = 2;
    pub const LOAD: u32 = 3;
    pub const OPEN: u32 = 4;
    pub const PUMP: u32 = 5;
    pub const CLOSE: u32 = 6;
    pub const NUMBER: u32 = 7;
    pub const RECOGNIZE: u32 = 8;
    pub const DISMISS: u32 = 9;
    pub const RULES: u32 = 10;
    pub const BEGIN: u32 = 11;
    pub const PLANT: u32 = 12;
    pub const STEP: u32 = 13;
    pub const STATE: u32 = 14;
    pub const EXPORT: u32 = 15;
    pub const IMPORT: u32 = 16;
    pub const RESIGN: u32 = 17;
    pub const PUMP_MANY: u32 = 18;
}

const MAX_DISMISSED: usize = 1024;
/// `PUMP_MANY` starts no further part once it has this much output, so it needs little more of the
/// heap than one `PUMP`.
const ENOUGH_OUTPUT: usize = 48 << 10;

/// The longest input of an operation. A boundary checks this before it copies the input in.
pub const fn max_input(operation: u32) -> usize {
    match operation {
        op::PUMP | op::PUMP_MANY => 512 << 10,
        _ => 32 << 20,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Entry,
    Counter,
    Ledger,
}

pub struct Enclave<P> {
    platform: P,
    attestation: Option<Attestation>,
    bundle: Option<Bundle>,
    role: Option<Role>,
    sessions: Sessions,
    ledger: Option<Box<Ledger>>,
    /// For the counter role. Each session has its own.
    name_cache: NameCache,
    /// The only bytes that leave the enclave.
    output: Vec<u8>,
}

impl<P: Platform> Enclave<P> {
    pub fn new(platform: P) -> Self {
        Self {
            platform,
            attestation: None,
            bundle: None,
            role: None,
            sessions: Sessions::default(),
            ledger: None,
            name_cache: NameCache::new(0),
            output: Vec::new(),
        }
    }

    /// Runs one operation on input that the host can no longer change.
    pub fn call(&mut self, operation: u32, input: &[u8]) -> Result<&[u8], Fault> {
        if operation == op::FETCH {
            return Ok(&self.output);
        }
        // The output is stored only once it is whole, so FETCH never finds half of one.
        let mut out = core::mem::take(&mut self.output);
        out.clear();
        trim(&mut out);
        if input.len() > max_input(operation) {
            return Err(Fault::Malformed);
        }
        let input = &mut Reader::new(input);
        match operation {
            op::ATTEST => self.attest(input, &mut out),
            op::INSTALL => self.install(input, &mut out),
            op::LOAD => self.load(input, &mut out),
            op::OPEN => self.open(input, &mut out),
            op::PUMP => self.pump(input, &mut out),
            op::PUMP_MANY => self.pump_many(input, &mut out),
            op::CLOSE => self.close(input),
            op::NUMBER => self.number(input, &mut out),
            op::RECOGNIZE => self.recognize(input, &mut out),
            op::DISMISS => self.dismiss(input),
            op::RULES => self.rules(input),
            op::BEGIN..=op::RESIGN => self.ledger(operation, input, &mut out),
            _ => Err(Fault::Malformed),
        }?;
        self.output = out;
        Ok(&self.output)
    }

    fn attest(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        self.attestation = Some(Attestation::begin(&self.platform, input, out)?);
        Ok(())
    }

    fn install(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        let granted = self.attestation.as_ref().ok_or(Fault::Order)?.open(input)?;
        *out = sealed::write(&self.platform, &granted.state)?;
        let bundle = sealed::read(&self.platform, out)?;
        if bundle.keys.cluster_id != granted.cluster_id {
            return Err(Fault::Foreign);
        }
        self.adopt(bundle)?;
        // The HPKE key opens one bundle, so a recorded grant is of no use later.
        self.attestation = None;
        Ok(())
    }

    fn load(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        let bundle = sealed::read(&self.platform, input.rest())?;
        bundle.write_status(out);
        self.adopt(bundle)
    }

    fn adopt(&mut self, bundle: Bundle) -> Result<(), Fault> {
        if let Some(held) = &self.bundle {
            bundle.check_follows(held)?;
            // A rekey answers a leak, so the ledger may hold what a thief made with the old secret.
            self.ledger
                .take_if(|_| bundle.keys.ledger_secret() != held.keys.ledger_secret());
        }
        self.bundle = Some(bundle);
        self.name_cache = NameCache::new(0);
        // New keys never serve a client that only the old bundle let in.
        self.sessions.forget_clients();
        Ok(())
    }

    fn open(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        let (now, frame) = (input.i64()?, input.u32()? as usize);
        let reads = match input.i32()? {
            ..=0 => usize::MAX,
            most => most as usize,
        };
        input.finish()?;
        let bundle = self.bundle.as_ref().ok_or(Fault::Order)?;
        take_role(&mut self.role, Role::Entry)?;
        bundle.tick(now)?;
        out.put_u32(self.sessions.open(bundle, Limits { frame, reads })?);
        Ok(())
    }

    fn pump(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        let id = input.u32()?;
        let input = Input {
            server_closed: input.flag()?,
            millis: input.i64()?,
            from_client: input.bytes()?,
            from_server: input.rest(),
        };
        let bundle = self.bundle.as_ref().ok_or(Fault::Order)?;
        self.sessions.pump(id, bundle, &input, out)
    }

    fn pump_many(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        for part in input.until_end(Reader::bytes)? {
            if out.len() >= ENOUGH_OUTPUT {
                break;
            }
            let length = out.slot();
            self.pump(&mut Reader::new(part), out)?;
            out.end_bytes(length);
        }
        Ok(())
    }

    fn rules(&mut self, input: &mut Reader) -> Result<(), Fault> {
        let bundle = self.bundle.as_ref().ok_or(Fault::Order)?;
        self.sessions.grant(input.u32()?, bundle, input)
    }

    fn close(&mut self, input: &mut Reader) -> Result<(), Fault> {
        let id = input.u32()?;
        input.finish()?;
        self.sessions.close(id)
    }

    /// Finishes pending blobs with one number after another. Only the first can fail the call.
    fn number(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        let bundle = self.bundle.as_ref().ok_or(Fault::Order)?;
        take_role(&mut self.role, Role::Counter)?;
        let (first, blobs) = (input.i32()?, input.until_end(Reader::bytes)?);
        for (number, blob) in (first..=i32::MAX).zip(blobs) {
            let (start, cache) = (out.len(), &mut self.name_cache);
            let stored = match sequential::finish(&bundle.keys, cache, number, blob, out) {
                Err(_) if number > first => break,
                finished => finished?,
            };
            let made = &mut Reader::new(&out[start..]);
            let (_name, data) = (made.bytes()?, Data::of(made.bytes()?));
            let slot = out.slot();
            if let Some(ledger) = &bundle.ledger {
                let stamp = Stamp {
                    blob: value_of(blob),
                    number,
                    node: ledger.keys.node(stored.as_bytes()),
                    data,
                };
                stamp.write(&ledger.keys, out);
            }
            out.end_bytes(slot);
        }
        Ok(())
    }

    fn ledger(
        &mut self,
        operation: u32,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let bundle = self.bundle.as_ref().ok_or(Fault::Order)?;
        let founding = &bundle.ledger.as_ref().ok_or(Fault::Order)?.founding;
        take_role(&mut self.role, Role::Ledger)?;
        if matches!(operation, op::BEGIN | op::STATE | op::RESIGN) {
            input.finish()?;
        }
        match (operation, &mut self.ledger) {
            (op::BEGIN, None) => self.ledger = Some(Ledger::new(&bundle.keys, out).into()),
            (op::PLANT, Some(ledger)) => ledger.plant(input)?,
            (op::STEP, Some(ledger)) => ledger.step(&bundle.keys, founding, input, out)?,
            (op::STATE, Some(ledger)) => ledger.state(out)?,
            (op::EXPORT, Some(ledger)) => ledger.export(input, out)?,
            (op::IMPORT, Some(ledger)) => ledger.import(&bundle.keys, input.rest(), out)?,
            (op::RESIGN, Some(ledger)) => ledger.resign(out),
            _ => return Err(Fault::Order),
        }
        Ok(())
    }

    fn recognize(&self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        let names = &self.bundle.as_ref().ok_or(Fault::Order)?.keys.names;
        let child = names.decode_child(&Place::ROOT, input.rest());
        out.put_i32(child.is_ok_and(|(_, place)| !place.is_plain()).into());
        Ok(())
    }

    fn dismiss(&mut self, input: &mut Reader) -> Result<(), Fault> {
        let epochs = input.list(Reader::u32)?;
        input.finish()?;
        if epochs.len() > MAX_DISMISSED {
            return Err(Fault::Malformed);
        }
        self.bundle.as_mut().ok_or(Fault::Order)?.dismissed = epochs;
        Ok(())
    }
}

fn take_role(role: &mut Option<Role>, wanted: Role) -> Result<(), Fault> {
    if *role.get_or_insert(wanted) == wanted {
        Ok(())
    } else {
        Err(Fault::Role)
    }
}
