//! The one table of what happens to each opcode, and that of what the ledger adds.

use crate::policy::Access::{self, Read, See, Write};

pub(super) const ERROR: i32 = -1;
pub(super) const CREATE: i32 = 1;
pub(super) const DELETE: i32 = 2;
pub(super) const EXISTS: i32 = 3;
pub(super) const GET_DATA: i32 = 4;
pub(super) const SET_DATA: i32 = 5;
const GET_ACL: i32 = 6;
pub(super) const SET_ACL: i32 = 7;
pub(super) const GET_CHILDREN: i32 = 8;
pub(super) const SYNC: i32 = 9;
pub(super) const PING: i32 = 11;
pub(super) const GET_CHILDREN2: i32 = 12;
pub(super) const CHECK: i32 = 13;
pub(super) const MULTI: i32 = 14;
pub(super) const CREATE2: i32 = 15;
const RECONFIG: i32 = 16;
pub(super) const CHECK_WATCHES: i32 = 17;
pub(super) const REMOVE_WATCHES: i32 = 18;
pub(super) const CREATE_CONTAINER: i32 = 19;
pub(super) const CREATE_TTL: i32 = 21;
pub(super) const MULTI_READ: i32 = 22;
const AUTH: i32 = 100;
pub(super) const SET_WATCHES: i32 = 101;
const SASL: i32 = 102;
const GET_EPHEMERALS: i32 = 103;
const GET_ALL_CHILDREN_NUMBER: i32 = 104;
pub(super) const SET_WATCHES2: i32 = 105;
pub(super) const ADD_WATCH: i32 = 106;
const WHO_AM_I: i32 = 107;
const CLOSE_SESSION: i32 = -11;

/// Where a request stands. Each scope allows its own opcodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Alone,
    Multi,
    MultiRead,
}

#[derive(Clone, Copy)]
pub(super) enum Treatment {
    /// A call on one path. `tail` bytes follow the body and pass as they are: a version, a
    /// watch flag, a mode, a time to live.
    Node(Node),
    /// Each part is looked up in this table again.
    Multi(Scope),
    /// This many lists of paths.
    SetWatches(usize),
    /// Asked for `/`, and filtered by the prefix in the enclave.
    GetEphemerals,
    /// The credential is mapped. Answered out of order.
    Auth,
    /// Passes in the clear if the owner allows it. Answered out of order.
    Sasl,
    WhoAmI,
    /// Server addresses, which the host knows: they pass in the clear.
    Reconfig,
    Ping,
    Close,
    /// `UNIMPLEMENTED`, and then the connection closes, as with stock. ZooKeeper sees a ping.
    Refuse,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) opcode: i32,
    pub(super) needs: Access,
    pub(super) body: Body,
    pub(super) tail: usize,
    pub(super) reply: Shape,
}

/// What follows the path in a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Body {
    Nothing,
    /// Data, ACL and mode.
    Create,
    /// Data and version.
    SetData,
    Acl,
}

/// What a successful reply holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Empty,
    Int,
    /// The request's path again.
    Echo,
    Stat,
    DataStat,
    AclStat,
    Children,
    ChildrenStat,
    Created,
    CreatedStat,
}

#[rustfmt::skip]
pub(super) fn treatment(opcode: i32, scope: Scope) -> Treatment {
    use Scope::{Alone, Multi, MultiRead};
    let node = |needs, body, tail, reply| Treatment::Node(Node { opcode, needs, body, tail, reply });
    match (opcode, scope) {
        //                                                 needs  body        tail  reply
        (CREATE,                  Alone | Multi)     => node(Write, Body::Create,  0, Shape::Created),
        (CREATE2,                 Alone | Multi)     => node(Write, Body::Create,  0, Shape::CreatedStat),
        (CREATE_CONTAINER,        Alone | Multi)     => node(Write, Body::Create,  0, Shape::CreatedStat),
        (CREATE_TTL,              Alone | Multi)     => node(Write, Body::Create,  8, Shape::CreatedStat),
        (DELETE,                  Alone | Multi)     => node(Write, Body::Nothing, 4, Shape::Empty),
        (SET_DATA,                Alone | Multi)     => node(Write, Body::SetData, 0, Shape::Stat),
        (SET_ACL,                 Alone)             => node(Write, Body::Acl,     4, Shape::Stat),
        (CHECK,                   Multi)             => node(Read,  Body::Nothing, 4, Shape::Empty),
        (GET_DATA,                Alone | MultiRead) => node(Read,  Body::Nothing, 1, Shape::DataStat),
        (GET_ACL,                 Alone)             => node(Read,  Body::Nothing, 0, Shape::AclStat),
        (GET_ALL_CHILDREN_NUMBER, Alone)             => node(Read,  Body::Nothing, 0, Shape::Int),
        (EXISTS,                  Alone)             => node(See,   Body::Nothing, 1, Shape::Stat),
        (GET_CHILDREN,            Alone | MultiRead) => node(See,   Body::Nothing, 1, Shape::Children),
        (GET_CHILDREN2,           Alone)             => node(See,   Body::Nothing, 1, Shape::ChildrenStat),
        (SYNC,                    Alone)             => node(See,   Body::Nothing, 0, Shape::Echo),
        (ADD_WATCH,               Alone)             => node(See,   Body::Nothing, 4, Shape::Int),
        (CHECK_WATCHES,           Alone)             => node(See,   Body::Nothing, 4, Shape::Empty),
        (REMOVE_WATCHES,          Alone)             => node(See,   Body::Nothing, 4, Shape::Empty),
        (MULTI,                   Alone)             => Treatment::Multi(Multi),
        (MULTI_READ,              Alone)             => Treatment::Multi(MultiRead),
        (SET_WATCHES,             Alone)             => Treatment::SetWatches(3),
        (SET_WATCHES2,            Alone)             => Treatment::SetWatches(5),
        (GET_EPHEMERALS,          Alone)             => Treatment::GetEphemerals,
        (AUTH,                    Alone)             => Treatment::Auth,
        (SASL,                    Alone)             => Treatment::Sasl,
        (WHO_AM_I,                Alone)             => Treatment::WhoAmI,
        (RECONFIG,                Alone)             => Treatment::Reconfig,
        (PING,                    Alone)             => Treatment::Ping,
        (CLOSE_SESSION,           Alone)             => Treatment::Close,
        // createSession, deleteContainer, and all that is unknown.
        _                                            => Treatment::Refuse,
    }
}

/// With the ledger on, what a reply rests on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proof {
    /// The outcome of the request's ticket. A `sync` has become an empty multi by then.
    Ticket,
    /// The state of each node that the request names.
    Nodes,
    Ephemerals,
    /// Nothing, but the events that come ahead of it rest on the request.
    Events,
    /// The end of the session.
    Death,
    /// It is about a node that no ledger follows.
    Outside,
    /// It says nothing about the tree.
    Nothing,
}

#[rustfmt::skip]
pub(super) fn proof(opcode: i32) -> Proof {
    match opcode {
        CREATE | CREATE2 | CREATE_CONTAINER | CREATE_TTL
        | DELETE | SET_DATA | CHECK | MULTI                        => Proof::Ticket,
        EXISTS | GET_DATA | GET_CHILDREN | GET_CHILDREN2
        | GET_ALL_CHILDREN_NUMBER | GET_ACL | SET_ACL | MULTI_READ => Proof::Nodes,
        GET_EPHEMERALS                                             => Proof::Ephemerals,
        SET_WATCHES | SET_WATCHES2                                 => Proof::Events,
        CLOSE_SESSION                                              => Proof::Death,
        RECONFIG                                                   => Proof::Outside,
        _                                                          => Proof::Nothing,
    }
}
