//! `voter rules`.

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use strum::VariantArray;

use super::print;
use super::settings::DatabaseArgs;
use crate::domain::{Principal, Refusal, Rule, RuleEdit, RuleSpec, Rules};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    flags: RuleFlags,
    #[command(flatten)]
    database: DatabaseArgs,
}

/// Each rule has a flag of its own name.
struct RuleFlags(Vec<(Rule, String)>);

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let edit = |(rule, text): &(Rule, String)| Ok(RuleEdit { rule: *rule, wanted: rule.parse(text)?, seen: None });
        let edits: Vec<_> = self.flags.0.iter().map(edit).collect::<Result<_, Refusal>>()?;
        let rules = self.database.open().await?.force_rules(&Principal::Admin, &edits).await?;
        Ok(print(described(&rules))?)
    }
}

impl Args for RuleFlags {
    fn augment_args(command: Command) -> Command {
        command.args(Rule::VARIANTS.iter().map(|rule| {
            let RuleSpec { label, hint, range } = rule.spec();
            let flag = Arg::new(rule.name()).long(rule.name().replace('_', "-")).help(format!("{label}. {hint}"));
            match range {
                Some(_) => flag.value_name("N").allow_negative_numbers(true),
                None => flag.value_name("true|false").num_args(0..=1).default_missing_value("true"),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RuleFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |rule: &Rule| Some((*rule, matches.get_one::<String>(rule.name())?.clone()));
        Ok(Self(Rule::VARIANTS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

pub fn described(rules: &Rules) -> String {
    let lines: Vec<_> = Rule::VARIANTS.iter().map(|&rule| format!("{:<24}{}", rule.name(), rules.get(rule))).collect();
    format!("{}\n\n{}", lines.join("\n"), rules.describe())
}
