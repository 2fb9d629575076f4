//! The `publish` command.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use skillcell::publishing::{Reference, Release, SigningKey};
use skillcell::{Failure, Home, Outcome};

use crate::args::Common;
use crate::report::{self, Exit};
use crate::session::Session;
use crate::{Mistake, terminal};

const PASSWORD: &str = "SKILLCELL_KEY_PASSWORD";

#[derive(Args)]
pub(crate) struct Publish {
    /// A skill's name, or the path of its file or folder
    skill: String,
    /// Where to put it: oci://REGISTRY/REPOSITORY[:TAG]
    reference: String,
    /// A minisign secret key. Its password comes from SKILLCELL_KEY_PASSWORD or the terminal
    /// [default: one that is made for you]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Do not sign it
    #[arg(long, conflicts_with = "key")]
    unsigned: bool,
}

pub(crate) async fn run(session: &mut Session, args: Publish) -> Result<Exit, Mistake> {
    // clap would quote a wrong one, with any password in it.
    let reference: Reference = args
        .reference
        .parse()
        .map_err(|error| Mistake::new(format!("cannot publish there: {error}")))?;
    if let Some(above) = above_enclosing(&args.skill).filter(|_| session.common.workspace.is_none())
    {
        let (skills, json) = (Vec::new(), session.common.json);
        *session = Session::new(Common { workspace: Some(above), skills, json }, false);
    }
    let release = Release::of(&*session.skill(&args.skill).await?).map_err(Mistake::new)?;
    let key = if args.unsigned { None } else { Some(signing_key(args.key)?) };
    let (signer, json) = (key.as_ref().map(SigningKey::public), session.common.json);

    let digest = match release.publish(&reference, key.as_ref()).await {
        Ok(digest) => digest,
        Err(error) => {
            let failure = Failure::failed(format!("cannot publish to {reference}: {error}"));
            return Ok(report::outcome(&Outcome::from(failure), json));
        }
    };
    if json {
        let reference = reference.to_string();
        terminal::json(&json!({ "reference": reference, "digest": digest, "signer": signer }));
    } else {
        terminal::line(format!("published {reference}"));
        terminal::line(format!("digest: {digest}"));
        terminal::line(signer.map_or("not signed".into(), |key| format!("public key: {key}")));
    }
    Ok(Exit::Success)
}

/// A skill's folder may not hold the workspace, so `publish .` works in the folder above.
fn above_enclosing(skill: &str) -> Option<PathBuf> {
    let (folder, here) = (fs::canonicalize(skill).ok()?, fs::canonicalize(".").ok()?);
    folder.parent().filter(|_| here.starts_with(&folder)).map(Into::into)
}

fn signing_key(path: Option<PathBuf>) -> Result<SigningKey, Mistake> {
    SigningKey::open(&path.map_or_else(own_key, Ok)?, password).map_err(Mistake::new)
}

fn own_key() -> Result<PathBuf, Mistake> {
    let path = Home::from_env()?.signing_key();
    if SigningKey::create(&path).map_err(Mistake::new)? {
        terminal::status(&format!(
            "Made a signing key: {}. Back it up, since your users will refuse updates signed by another.",
            path.display()
        ));
    }
    Ok(path)
}

fn password() -> io::Result<String> {
    match std::env::var(PASSWORD) {
        Ok(password) => Ok(password),
        Err(_) if io::stdin().is_terminal() => rpassword::prompt_password("The key's password: "),
        Err(_) => Err(io::Error::other(format!("it has a password; put that in {PASSWORD}"))),
    }
}
