//! The saved form of a policy that was chosen at run time: `{"spec": …, "state": …}`.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::Value;

use super::Table;
use crate::{CatalogueError, Result, Spec};

#[derive(Serialize)]
pub(super) struct Tagged<'a, T> {
    pub(super) spec: &'a Spec,
    pub(super) state: &'a T,
}

/// Refuses a `spec` that takes another kind of context than the policies of `T`.
fn check_table<T: Table>(spec: &Spec) -> Result<()> {
    spec.check_context(T::ENTRIES[0].context)
}

pub(super) fn build<T: Table>(spec: &Spec, arms: usize) -> Result<T> {
    check_table::<T>(spec)?;
    T::build(spec.name(), spec.values(), arms)
}

/// A type that holds a spec and the policy that it names.
pub(super) trait FromTagged: Sized {
    fn read_state<'de, D: Deserializer<'de>>(spec: Spec, state: D) -> Result<Self, D::Error>;
}

/// Reads the state of the policy that `spec` names.
pub(super) fn read_state<'de, T: Table, D: Deserializer<'de>>(
    spec: &Spec,
    state: D,
) -> Result<T, D::Error> {
    check_table::<T>(spec).map_err(de::Error::custom)?;
    T::read(spec.name(), state)
}

pub(super) fn read_tagged<'de, P: FromTagged, D: Deserializer<'de>>(
    saved: D,
) -> Result<P, D::Error> {
    saved.deserialize_map(TaggedVisitor(PhantomData))
}

/// Reads the spec first, so that the state goes straight into its own type. A model may be large.
struct TaggedVisitor<P>(PhantomData<P>);

impl<'de, P: FromTagged> Visitor<'de> for TaggedVisitor<P> {
    type Value = P;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a policy's spec and then its state")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<P, A::Error> {
        if map.next_key::<String>()?.as_deref() != Some("spec") {
            return Err(de::Error::custom(
                "the policy was saved without a spec: open it as its own type, or give its spec",
            ));
        }
        let spec = map.next_value()?;
        if map.next_key::<String>()?.as_deref() != Some("state") {
            return Err(de::Error::missing_field("state"));
        }
        map.next_value_seed(StateOf(spec, PhantomData))
    }
}

struct StateOf<P>(Spec, PhantomData<P>);

impl<'de, P: FromTagged> DeserializeSeed<'de> for StateOf<P> {
    type Value = P;

    fn deserialize<D: Deserializer<'de>>(self, state: D) -> Result<P, D::Error> {
        P::read_state(self.0, state)
    }
}

/// Reads a policy that was saved as its own type.
pub(super) fn read_untagged<T: Table>(spec: &Spec, saved: &Value) -> Result<T> {
    // Through text, so that each policy's reader is compiled for one format only.
    let text = saved.to_string();
    let read = read_state(spec, &mut serde_json::Deserializer::from_slice(text.as_bytes()));
    read.map_err(|error| mismatch(spec, error))
}

/// Where the built-in policies save what they were given, as opposed to what they have learnt.
#[rustfmt::skip]
const PARAMETERS: &[&str] = &[
    "/alpha", "/gamma", "/horizon", "/initial_mean", "/prior", "/rate", "/temperature",
    "/arms/by_clock", "/arms/memory/gamma", "/arms/memory/length", "/arms/variance",
    "/formula", "/mixture/gamma",
    "/model/dimension", "/model/regression/pairs", "/model/ridge", "/model/shared",
    "/rule/alpha", "/rule/c", "/rule/horizon", "/rule/rounds", "/rule/scale", "/rule/zeta",
    "/schedule/c", "/schedule/delta", "/schedule/epsilon", "/schedule/exploration", "/schedule/rounds",
];

/// Refuses a `saved` policy whose parameters are not those of a `fresh` one built from `spec`.
pub(super) fn check_parameters<T: Table>(spec: &Spec, saved: &T, fresh: &T) -> Result<()> {
    let json = |policy| serde_json::to_value(policy).map_err(CatalogueError::other);
    let (saved, fresh) = (json(saved)?, json(fresh)?);
    let Some(path) = PARAMETERS.iter().find(|path| saved.pointer(path) != fresh.pointer(path))
    else {
        return Ok(());
    };
    let [saved, fresh] =
        [&saved, &fresh].map(|policy| policy.pointer(path).unwrap_or(&Value::Null));
    let field = path.rsplit('/').next().unwrap_or(path);
    Err(mismatch(spec, format_args!("its {field} is {saved}, not {fresh}")))
}

pub(super) fn mismatch(spec: &Spec, why: impl fmt::Display) -> CatalogueError {
    CatalogueError::other(format!("the saved policy is not {spec}: {why}"))
}
