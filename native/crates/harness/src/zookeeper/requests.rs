//! What an honest replica does with each request.

use super::ZooKeeper;
use super::tree::{Op, parent};
use crate::ledger::Txn;
use crate::message::Message;
use securekeeper_core::jute::{Malformed, Reader};
use securekeeper_core::op;

type Answer = Result<Message, i32>;

/// The ticket in a request's trailer.
pub fn ticket_of(request: &[u8]) -> Option<&[u8]> {
    let (rest, length) = request.strip_suffix(b"SKTICKET")?.split_last_chunk()?;
    Some(&rest[rest.len() - u32::from_be_bytes(*length) as usize..])
}

impl ZooKeeper {
    pub(super) fn answer(&mut self, session: i64, request: &[u8]) -> Result<Answer, Malformed> {
        let input = &mut Reader::new(&request[4..]);
        let (opcode, out) = (input.i32()?, Message::new());
        Ok(match opcode {
            1 | 2 | 5 | 15 | 19 => {
                self.write(session, request, vec![write_op(opcode, input)?], false)
            }
            14 => self.write(session, request, parts(input, write_op)?, true),
            3 | 4 | 6 | 8 | 12 | 104 => self.tree.read(opcode, input.string()?),
            7 => {
                let path = input.string()?;
                self.commit(Txn::Other);
                if let Some(node) = self.tree.0.get_mut(path) {
                    node.aversion += 1;
                }
                self.tree.read(opcode, path)
            }
            22 => {
                let reads = parts(input, |opcode, input| {
                    let (path, _watch) = (input.string()?, input.bool()?);
                    Ok((opcode, self.tree.read(opcode, path)))
                })?;
                Ok(results(reads))
            }
            103 => Ok(out.list(&self.tree.ephemerals(session))),
            -11 => {
                self.expire(session);
                Ok(out)
            }
            11 | 101 | 105 => Ok(out),
            106 => Ok(out.i32(0)),
            _ => panic!("this ZooKeeper lacks opcode {opcode}"),
        })
    }

    fn write(&mut self, session: i64, request: &[u8], mut ops: Vec<Op>, multi: bool) -> Answer {
        let (before, mut stamps) = (self.tree.clone(), Vec::new());
        let (mut done, mut failure) = (Vec::new(), None);
        for (index, op) in ops.iter_mut().enumerate() {
            stamps.extend(self.number(op));
            let answer = match self.refusal.take() {
                Some(code) => Err(code),
                None => self.tree.write(op, session, self.zxid + 1),
            };
            if let Err(code) = answer {
                (self.tree, failure) = (before, Some((index, code)));
                break;
            }
            done.push((if op.opcode == 19 { 15 } else { op.opcode }, answer));
        }
        let (index, code) = failure.unwrap_or_default();
        self.commit(Txn::Ticket {
            ticket: ticket_of(request).expect("a write has a ticket").into(),
            code,
            index: index as i32,
            stamps,
        });
        match (failure, multi) {
            (None, false) => done.remove(0).1,
            (None, true) => Ok(results(done)),
            (Some(_), false) => Err(code),
            (Some(_), true) => {
                let codes = [vec![0; index], vec![code], vec![-2; ops.len() - index - 1]].concat();
                Ok(results(codes.into_iter().map(|code| (-1, Err(code)))))
            }
        }
    }

    /// Has the counter enclave finish a sequential create, and returns its stamp.
    fn number(&self, op: &mut Op) -> Vec<u8> {
        let sequential = matches!(op.opcode, 1 | 15) && matches!(op.number, 2 | 3);
        let above = self.tree.0.get(parent(&op.path));
        let Some(above) = above.filter(|_| sequential && op.path.ends_with("/_")) else {
            return Vec::new();
        };
        let input = Message::new().i32(above.created).bytes(&op.data);
        let output = self.counter.call(op::NUMBER, &input).unwrap();
        let output = &mut Reader::new(&output);
        op.path.pop();
        op.path.push_str(output.string().unwrap());
        op.data = output.bytes().unwrap().into();
        output.bytes().unwrap().into()
    }
}

fn write_op(opcode: i32, input: &mut Reader) -> Result<Op, Malformed> {
    let path = input.string()?.into();
    let data = match opcode {
        2 | 13 => None,
        _ => input.nullable()?,
    };
    if matches!(opcode, 1 | 15 | 19) {
        input.list(|acl| Ok((acl.i32()?, acl.bytes()?, acl.bytes()?)))?;
    }
    Ok(Op {
        opcode,
        path,
        data: data.unwrap_or_default().into(),
        number: input.i32()?,
    })
}

fn parts<T>(
    input: &mut Reader,
    mut part: impl FnMut(i32, &mut Reader) -> Result<T, Malformed>,
) -> Result<Vec<T>, Malformed> {
    let mut parts = Vec::new();
    while let (opcode, false, _) = (input.i32()?, input.bool()?, input.i32()?) {
        parts.push(part(opcode, input)?);
    }
    Ok(parts)
}

fn results(parts: impl IntoIterator<Item = (i32, Answer)>) -> Message {
    let add = |out: Message, (opcode, answer): (i32, Answer)| match answer {
        Ok(body) => out.part(opcode, 0).raw(&*body),
        Err(code) => out.part(-1, code).i32(code),
    };
    parts.into_iter().fold(Message::new(), add).done()
}
