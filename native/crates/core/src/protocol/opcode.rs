//! The one table of what happens to each opcode.

use crate::notice::Cost;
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
const SYNC: i32 = 9;
pub(super) const PING: i32 = 11;
pub(super) const GET_CHILDREN2: i32 = 12;
pub(super) const CHECK: i32 = 13;
pub(super) const MULTI: i32 = 14;
pub(super) const CREATE2: i32 = 15;
const RECONFIG: i32 = 16;
const CHECK_WATCHES: i32 = 17;
pub(super) const REMOVE_WATCHES: i32 = 18;
pub(super) const CREATE_CONTAINER: i32 = 19;
pub(super) const CREATE_TTL: i32 = 21;
pub(super) const MULTI_READ: i32 = 22;
const AUTH: i32 = 100;
const SET_WATCHES: i32 = 101;
const SASL: i32 = 102;
const GET_EPHEMERALS: i32 = 103;
const GET_ALL_CHILDREN_NUMBER: i32 = 104;
const SET_WATCHES2: i32 = 105;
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

/// With the ledger on, what a reply rests on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proof {
    /// The outcome of the request's ticket.
    Ticket,
    /// It leaves no transaction, so it is sent as an empty multi, which has a ticket.
    Turn,
    /// The state of each node that the request names.
    Nodes,
    Ephemerals,
    /// Nothing, but the events that come ahead of it rest on the request.
    Events,
    /// Nothing, but events may follow.
    Watch,
    /// The end of the session.
    Death,
    /// It is about a node that no ledger follows.
    Outside,
    /// It says nothing about the tree.
    Nothing,
}

/// What the host sees of a call on a covered node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sight {
    /// The call as it is.
    All,
    /// A read of the node's whole group. Its watch is kept in the enclave.
    Group,
    /// The same call on the node's parent.
    Parent,
    /// No node, since it is about watches that are kept in the enclave.
    Kept,
}

pub(super) struct Row {
    pub(super) treatment: Treatment,
    pub(super) proof: Proof,
    pub(super) sight: Sight,
    pub(super) cost: Cost,
}

#[rustfmt::skip]
pub(super) fn row(opcode: i32, scope: Scope) -> Row {
    use {Proof::*, Scope::*, Sight::*};
    let node = |needs, body, tail, reply| Treatment::Node(Node { opcode, needs, body, tail, reply });
    let (treatment, proof, sight, cost) = match (opcode, scope) {
        //                                                    needs  body        tail  reply                 proof       sight   cost
        (CREATE,                  Alone | Multi)     => (node(Write, Body::Create,  0, Shape::Created),      Ticket,     All,    Cost::Write),
        (CREATE2,                 Alone | Multi)     => (node(Write, Body::Create,  0, Shape::CreatedStat),  Ticket,     All,    Cost::Write),
        (CREATE_CONTAINER,        Alone | Multi)     => (node(Write, Body::Create,  0, Shape::CreatedStat),  Ticket,     All,    Cost::Write),
        (CREATE_TTL,              Alone | Multi)     => (node(Write, Body::Create,  8, Shape::CreatedStat),  Ticket,     All,    Cost::Write),
        (DELETE,                  Alone | Multi)     => (node(Write, Body::Nothing, 4, Shape::Empty),        Ticket,     All,    Cost::Write),
        (SET_DATA,                Alone | Multi)     => (node(Write, Body::SetData, 0, Shape::Stat),         Ticket,     All,    Cost::Write),
        (SET_ACL,                 Alone)             => (node(Write, Body::Acl,     4, Shape::Stat),         Nodes,      All,    Cost::Small),
        (CHECK,                   Multi)             => (node(Read,  Body::Nothing, 4, Shape::Empty),        Ticket,     All,    Cost::Small),
        (GET_DATA,                Alone | MultiRead) => (node(Read,  Body::Nothing, 1, Shape::DataStat),     Nodes,      Group,  Cost::Value),
        (GET_ACL,                 Alone)             => (node(See,   Body::Nothing, 0, Shape::AclStat),      Nodes,      All,    Cost::Any),
        (GET_ALL_CHILDREN_NUMBER, Alone)             => (node(Read,  Body::Nothing, 0, Shape::Int),          Nodes,      All,    Cost::Small),
        (EXISTS,                  Alone)             => (node(See,   Body::Nothing, 1, Shape::Stat),         Nodes,      Group,  Cost::Stat),
        (GET_CHILDREN,            Alone | MultiRead) => (node(See,   Body::Nothing, 1, Shape::Children),     Nodes,      All,    Cost::Listing),
        (GET_CHILDREN2,           Alone)             => (node(See,   Body::Nothing, 1, Shape::ChildrenStat), Nodes,      All,    Cost::Listing),
        (SYNC,                    Alone)             => (node(See,   Body::Nothing, 0, Shape::Echo),         Turn,       Parent, Cost::Write),
        (ADD_WATCH,               Alone)             => (node(See,   Body::Nothing, 4, Shape::Int),          Watch,      Kept,   Cost::Small),
        (CHECK_WATCHES,           Alone)             => (node(See,   Body::Nothing, 4, Shape::Empty),        Nothing,    Kept,   Cost::Small),
        (REMOVE_WATCHES,          Alone)             => (node(See,   Body::Nothing, 4, Shape::Empty),        Nothing,    Kept,   Cost::Small),
        (MULTI,                   Alone)             => (Treatment::Multi(Multi),                            Ticket,     All,    Cost::Write),
        (MULTI_READ,              Alone)             => (Treatment::Multi(MultiRead),                        Nodes,      Group,  Cost::Any),
        (SET_WATCHES,             Alone)             => (Treatment::SetWatches(3),                           Events,     Kept,   Cost::Small),
        (SET_WATCHES2,            Alone)             => (Treatment::SetWatches(5),                           Events,     Kept,   Cost::Small),
        (GET_EPHEMERALS,          Alone)             => (Treatment::GetEphemerals,                           Ephemerals, All,    Cost::Any),
        (AUTH,                    Alone)             => (Treatment::Auth,                                    Nothing,    All,    Cost::Aside),
        (SASL,                    Alone)             => (Treatment::Sasl,                                    Nothing,    All,    Cost::Aside),
        (WHO_AM_I,                Alone)             => (Treatment::WhoAmI,                                  Nothing,    All,    Cost::Any),
        (RECONFIG,                Alone)             => (Treatment::Reconfig,                                Outside,    All,    Cost::Small),
        (PING,                    Alone)             => (Treatment::Ping,                                    Nothing,    All,    Cost::Small),
        (CLOSE_SESSION,           Alone)             => (Treatment::Close,                                   Death,      All,    Cost::Small),
        // createSession, deleteContainer, and all that is unknown.
        _                                            => (Treatment::Refuse,                                  Nothing,    All,    Cost::Small),
    };
    Row { treatment, proof, sight, cost }
}
