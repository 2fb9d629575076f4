//! What a run may spend on models, shared by all its parts.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::{ErrorKind, Failure};

/// The size of requests to a model, as the provider counted it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// All tokens sent, cached or not.
    pub input: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cached: u64,
    /// The part of `input` that was written to that cache.
    pub written: u64,
    /// Tokens in the reply, reasoning included.
    pub output: u64,
}

impl Tokens {
    /// Those sent and those received.
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

/// What requests to models have cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spent {
    /// Replies that an agent acted on. A request for a summary is none.
    pub steps: u64,
    /// Of all requests.
    pub tokens: Tokens,
    /// US dollars, for the requests whose price is known.
    pub dollars: f64,
    /// Whether any request's price is unknown, so that `dollars` is only a part.
    pub unpriced: bool,
}

impl Spent {
    /// Counts `part` too.
    pub fn include(&mut self, part: Self) {
        let Tokens { input, cached, written, output } = &mut self.tokens;
        for (sum, more) in [
            (&mut self.steps, part.steps),
            (input, part.tokens.input),
            (cached, part.tokens.cached),
            (written, part.tokens.written),
            (output, part.tokens.output),
        ] {
            *sum = sum.saturating_add(more);
        }
        self.dollars += part.dollars;
        self.unpriced |= part.unpriced;
    }
}

/// The most that may be spent. What is `None` has no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "as in `Spent`")]
pub struct Allowance {
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
    pub time: Option<Duration>,
}

/// An allowance, and what has been spent of it. All of that is spent of the budgets above it too.
pub struct Budget {
    allowance: Allowance,
    began: Instant,
    account: Mutex<Account>,
    above: Option<Arc<Self>>,
}

#[derive(Default)]
struct Account {
    spent: Spent,
    /// The estimates of the requests under way.
    held: Vec<Arc<Spent>>,
}

/// Room in a budget for a request under way, so that parts which ask at once cannot all take the last.
pub struct Hold {
    budget: Arc<Budget>,
    estimate: Arc<Spent>,
}

impl Budget {
    pub(crate) fn new(allowance: Allowance, above: Option<Arc<Self>>) -> Self {
        Self { allowance, began: Instant::now(), account: Mutex::default(), above }
    }

    /// What has been spent of this one.
    pub fn spent(&self) -> Spent {
        self.account().spent
    }

    /// Makes room for a request, or says which limit it would pass.
    pub fn hold(self: &Arc<Self>, estimate: Spent) -> Result<Hold, Failure> {
        self.check_time()?;
        let hold = Hold { budget: self.clone(), estimate: estimate.into() };
        for budget in self.upwards() {
            let mut account = budget.account();
            let mut total = account.spent;
            account.held.iter().for_each(|held| total.include(**held));
            total.include(estimate);
            budget.allowance.admit(total, estimate.unpriced)?;
            account.held.push(hold.estimate.clone());
        }
        Ok(hold)
    }

    /// Fails once the time of any budget is up.
    pub fn check_time(&self) -> Result<(), Failure> {
        let is_up =
            |budget: &Self| budget.allowance.time.filter(|&time| budget.began.elapsed() >= time);
        self.upwards()
            .find_map(is_up)
            .map_or(Ok(()), |time| Err(over("time", format_args!("{time:?}"))))
    }

    /// The allowance that is nearest its end: the share of it that is left, and that in words.
    pub fn scarcest(&self) -> Option<(f64, String)> {
        let left = |budget: &Self| {
            let (Allowance { steps, tokens, dollars, time }, spent) =
                (budget.allowance, budget.spent());
            let seconds = budget.began.elapsed().as_secs_f64();
            [
                (steps.map(|most| most as f64), spent.steps as f64, 0, "steps"),
                (tokens.map(|most| most as f64), spent.tokens.total() as f64, 0, "tokens"),
                (dollars, spent.dollars, 2, "dollars"),
                (time.map(|most| most.as_secs_f64()), seconds, 0, "seconds"),
            ]
            .into_iter()
            .filter_map(|(most, used, digits, unit)| {
                Some((most?, (most? - used).max(0.0), digits, unit))
            })
        };
        let scarcest =
            self.upwards().flat_map(left).min_by(|a, b| (a.1 / a.0).total_cmp(&(b.1 / b.0)));
        scarcest.map(|(most, left, digits, unit)| (left / most, format!("{left:.digits$} {unit}")))
    }

    fn upwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |budget| budget.above.as_deref())
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Allowance {
    fn admit(&self, total: Spent, is_unpriced: bool) -> Result<(), Failure> {
        match *self {
            Self { steps: Some(most), .. } if total.steps > most => Err(over("steps", most)),
            Self { tokens: Some(most), .. } if total.tokens.total() > most => {
                Err(over("tokens", most))
            }
            Self { dollars: Some(_), .. } if is_unpriced => Err(Failure::new(
                ErrorKind::OverBudget,
                "the model's price is unknown, so a budget in dollars cannot be kept; set its `price`",
            )),
            Self { dollars: Some(most), .. } if total.dollars > most => Err(over("dollars", most)),
            _ => Ok(()),
        }
    }
}

fn over(key: &str, most: impl std::fmt::Display) -> Failure {
    let message = format!("the run would pass its budget; raise `{key}`, which is {most}");
    Failure::new(ErrorKind::OverBudget, message)
}

impl Hold {
    /// Charges what the request really cost. A hold that is only dropped charges nothing.
    pub fn settle(self, cost: Spent) {
        self.budget.upwards().for_each(|budget| budget.account().spent.include(cost));
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        for budget in self.budget.upwards() {
            budget.account().held.retain(|held| !Arc::ptr_eq(held, &self.estimate));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: Spent = Spent {
        steps: 1,
        tokens: Tokens { input: 10, cached: 0, written: 0, output: 0 },
        dollars: 0.5,
        unpriced: false,
    };

    #[test]
    fn parts_share_each_limit_even_while_their_requests_are_under_way() {
        let none = Allowance::default();
        for allowance in [
            Allowance { steps: Some(2), ..none },
            Allowance { tokens: Some(20), ..none },
            Allowance { dollars: Some(1.0), ..none },
        ] {
            let whole = Arc::new(Budget::new(allowance, None));
            let part = || Arc::new(Budget::new(none, Some(whole.clone())));
            part().hold(STEP).unwrap().settle(STEP);
            let under_way = part().hold(STEP).unwrap();
            assert!(part().hold(STEP).is_err(), "{allowance:?}");
            drop(under_way);
            assert!(part().hold(STEP).is_ok());
            assert_eq!((whole.spent(), whole.scarcest().unwrap().0), (STEP, 0.5));
        }
    }

    #[test]
    fn an_unknown_price_is_not_free() {
        let budget =
            Arc::new(Budget::new(Allowance { dollars: Some(9.0), ..Allowance::default() }, None));
        assert!(budget.hold(Spent { unpriced: true, ..Spent::default() }).is_err());
    }
}
