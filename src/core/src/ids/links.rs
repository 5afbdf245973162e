//! Finds the Snowflake in a post's URL, a Discord mention or an Instagram media ID. Each tells its layout too.

use crate::ids::formats::base64url;
use crate::ids::formats::text::read_number;
use crate::ids::parse::{after, split};

/// A site's host, the preset of its IDs, and the segments of a path that an ID follows. With none, it comes last.
const SITES: [(&str, &str, &[&str]); 6] = [
    ("x.com", "twitter", &["status", "statuses"]),
    ("twitter.com", "twitter", &["status", "statuses"]),
    ("discord.com", "discord", &[]),
    ("discordapp.com", "discord", &[]),
    ("instagram.com", "instagram", &["p", "reel", "reels", "tv"]),
    ("tiktok.com", "tiktok", &["video", "photo"]),
];
/// A private post's short code goes on past its ID by this many characters.
const PRIVATE_CODE_LENGTH: usize = 28;

/// What `text` holds if it is such a reference: an ID, and its preset where that is known.
pub(crate) fn find(text: &str) -> Option<(String, Option<&'static str>)> {
    mention(text).map(|id| (id.to_owned(), Some("discord"))).or_else(|| media(text)).or_else(|| url(text))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What is inside the angle brackets of a user, a role, a channel, an emoji or a command.
fn mention(text: &str) -> Option<&str> {
    let named = || ["a:", ":", "/"].iter().find_map(|start| split(after(text, start)?, b":").1);
    ["@!", "@&", "@", "#"].iter().find_map(|start| after(text, start)).or_else(named).filter(|id| is_number(id))
}

/// Instagram's API joins a post's ID to its author's.
fn media(text: &str) -> Option<(String, Option<&'static str>)> {
    let (post, user) = split(text, b"_");
    // A longer second part is a TypeID's suffix after a wrong prefix.
    (is_number(post) && user.is_some_and(|user| is_number(user) && user.len() <= 20))
        .then(|| (post.to_owned(), Some("instagram")))
}

fn url(text: &str) -> Option<(String, Option<&'static str>)> {
    let address = after(text, "https://").or(after(text, "http://")).unwrap_or(text);
    let (host, mut path) = split(split(address, b"?#").0, b"/");
    if address.len() == text.len() && (path.is_none() || !host.as_bytes().contains(&b'.')) {
        return None;
    }
    let host = host.to_ascii_lowercase();
    let site = SITES.iter().find(|site| {
        host.strip_suffix(site.0).is_some_and(|rest| rest.as_bytes().last().is_none_or(|last| *last == b'.'))
    });
    let markers = site.map_or(&[][..], |site| site.2);

    let (mut previous, mut id) = ("", "");
    while let Some((segment, rest)) = path.map(|path| split(path, b"/")) {
        if !segment.is_empty() && !markers.contains(&previous) {
            (previous, id) = (id, segment);
        }
        path = rest;
    }
    if !markers.is_empty() && !markers.contains(&previous) {
        // A profile's name is no ID, even if it is a number.
        id = "";
    }
    // Mastodon runs on any host.
    let is_toot = is_number(id) && (previous.starts_with('@') || previous == "statuses");
    let preset = site.map(|site| site.1).or(is_toot.then_some("mastodon"));
    Some((if preset == Some("instagram") { short_code(id).unwrap_or_default() } else { id.to_owned() }, preset))
}

fn short_code(code: &str) -> Option<String> {
    let code = code.get(..code.len().checked_sub(PRIVATE_CODE_LENGTH).unwrap_or(code.len()))?;
    let mut bytes = [0; 8];
    read_number(code, "", base64url::ALPHABET, &mut bytes).ok()?;
    let is_code = !code.is_empty() && code.bytes().all(|byte| base64url::ALPHABET.contains(&byte));
    is_code.then(|| u64::from_be_bytes(bytes).to_string())
}
