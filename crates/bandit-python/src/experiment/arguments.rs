//! An experiment's Python arguments, as the store takes them.

use std::time::{Duration, SystemTime};

use bandit_catalogue::{AnyContext, AnyContextPolicy};
use bandit_store::{Request, Settings};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, ContextShape, arm_texts};
use crate::error::{Result, type_error, value_error};
use crate::policy::Policy;

pub(super) fn request(
    shape: ContextShape,
    context: Option<&Bound<'_, PyAny>>,
    user: Option<&Bound<'_, PyAny>>,
    eligible: Option<&Bound<'_, PyAny>>,
) -> Result<Request> {
    let mut request = match (shape, context) {
        (ContextShape::Dense { shared: true, .. }, Some(rows)) => {
            let (names, rows): (Vec<String>, Bound<'_, PyAny>) =
                convert::call(rows.py(), "named_rows", (rows,))?.extract()?;
            let rows = convert::numbers(&rows, "the context")?;
            shape.check(numpy::PyUntypedArrayMethods::shape(&*rows), "the context")?;
            Request::with_rows(names, convert::slice(&rows).into())
        }
        _ => {
            let mut read = AnyContext::None;
            shape.read(context, &mut read)?;
            Request::with_context(read)
        }
    };
    if let Some(user) = user {
        let key = user
            .extract()
            .or_else(|_| convert::call(user.py(), "user_key", (user,))?.extract::<String>());
        request = request.with_user(key?);
    }
    if let Some(eligible) = eligible {
        request = request.with_eligible(arm_texts(eligible)?);
    }
    Ok(request)
}

/// The experiment as it starts.
pub(super) fn initial(
    py: Python<'_>,
    policy: Option<&Bound<'_, PyAny>>,
    arms: Option<&Bound<'_, PyAny>>,
    parameters: Option<&Bound<'_, PyDict>>,
    settings: Settings,
) -> Result<bandit_store::Experiment<AnyContextPolicy>> {
    if let Some(Ok(trained)) = policy.map(|policy| policy.cast::<Policy>()) {
        if arms.is_some() || parameters.is_some() {
            return Err(type_error("a Policy has its own arms and parameters"));
        }
        let names = arm_texts(&trained.getattr("arms")?)?;
        let trained = trained.try_borrow().map_err(PyErr::from)?.inner().clone();
        return Ok(bandit_store::Experiment::new(trained, names, settings)?);
    }
    let advice = "give the arms as well, or a Policy, such as the `to_policy()` of a learnt model";
    let arms = arms.ok_or_else(|| type_error(advice))?;
    let names = arm_texts(&convert::call(py, "arm_names", (arms,))?)?;
    let name: String = policy.map_or(Ok("thompson".into()), PyAnyMethods::extract)?;
    let [low, high] = settings.reward_range();
    let spec = convert::spec(&name, parameters)?.or_reward_range(low, high);
    Ok(bandit_store::Experiment::new(
        AnyContextPolicy::from_spec(&spec, names.len())?,
        names,
        settings,
    )?)
}

pub(super) fn seconds(name: &str, seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| {
        value_error(format_args!("{name} must be a number of seconds, but is {seconds}"))
    })
}

pub(super) fn time(now: Option<f64>) -> Result<Duration> {
    now.map_or_else(
        || SystemTime::UNIX_EPOCH.elapsed().map_err(value_error),
        |now| seconds("now", now),
    )
}
