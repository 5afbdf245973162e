//! Mints one ID of each kind, and then forks. Both processes print their next ones, each after its name.

use std::time::Duration;

use fork::Fork;
use mintid::client::Reserve;
use mintid::{FileStore, Ids, Layout, SourceTransport};

fn transport(source: &str) -> impl SourceTransport + use<> {
    let [url, token] = ["MINTID_URL", "MINTID_TOKEN"].map(|name| std::env::var(name).unwrap());
    let (url, bearer) = (format!("{url}/v1/sources/{source}"), format!("Bearer {token}"));
    move |path: &str, body: &str, _: Duration| {
        ureq::post(format!("{url}/{path}")).header("authorization", &bearer).send(body)?.body_mut().read_to_string()
    }
}

fn line(name: &str, id: mintid::Result<impl ToString>) -> String {
    format!("{name} {}\n", id.map_or_else(|error| error.code.as_str().into(), |id| id.to_string()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let generators = [
        ("events", Ids::open(transport("events"))),
        ("orders", Ids::open(transport("orders"))),
        ("reserve", Ids::offline(transport("orders"), FileStore::new("reserve.json"), Reserve::Count(100), None)?),
        ("fixed", Ids::fixed(Layout::default(), 7, None)?),
    ];
    let mint = || {
        let formats = [
            line("ulid", mintid::ulid()),
            line("uuidv4", mintid::uuidv4()),
            line("uuidv7", mintid::uuidv7()),
            line("ksuid", mintid::ksuid()),
            line("typeid", mintid::typeid("user")),
            line("nanoid", mintid::nanoid()),
        ];
        formats.into_iter().chain(generators.iter().map(|(name, ids)| line(name, ids.next()))).collect::<String>()
    };
    mint();
    mint();
    let fork = fork::fork()?;
    let worker = if fork.is_child() { 8 } else { 7 };
    let lines = mint() + &line("own", Ids::fixed(Layout::default(), worker, None).and_then(|ids| ids.next()));
    if let Fork::Parent(child) = fork {
        fork::waitpid(child)?;
    }
    print!("{lines}");
    Ok(())
}
