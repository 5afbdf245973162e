//! Reaching a source to change it, and saying how it stands.

use mintid::{Code, Result};
use mintid_ledger::{
    DefineOutcome, Definition, Evidence, Record, Region, Route, Snapshot, SourceHandle, Status, Words, lost_stripe,
    unknown_source,
};
use serde::Serialize;

use crate::cache;
use crate::gauges::Gauges;
use crate::link::{self, Stripes};
use crate::messages::{CatalogCommand, JournalCommand};
use crate::platform::{Bindings, now_ms};
use crate::text::to_json;

const NOT_IN_JOURNAL: &str =
    "the last change holds on this server, but is not yet in the journal: a takeover would not know of it";
const OUT_OF_STEP: &str = "the stripes disagree, because the last change was cut off: make that change again";
const IS_DOWN: &str = "does not serve: it cannot be reached, or a change of regions was cut off and must be made again";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Description<'a> {
    name: &'a str,
    #[serde(flatten)]
    definition: Definition,
    state: State,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reset_keys: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct State {
    #[serde(flatten)]
    status: Status,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    paused: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    restoring: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    retired: bool,
}

/// A source that the operator names. It may not exist.
pub struct Named<'a> {
    pub bindings: &'a Bindings,
    pub name: &'a str,
}

impl<'a> Named<'a> {
    /// The way to its stripes. Any that this opens are placed at `location`.
    pub fn handle(&self, location: Option<Region>) -> SourceHandle<Stripes> {
        link::source_at(self.bindings, self.name, location)
    }

    /// Defines a source that is not listed, in the place that its definition asks for.
    pub async fn create(&self, definition: Definition) -> Result<DefineOutcome> {
        let handle = self.handle(definition.home());
        if let Some(home) = definition.home()
            && link::catalog(self.bindings, CatalogCommand::WasAsked(self.name.to_owned())).await?
        {
            handle.0.move_to(home).await?;
        }
        handle.define(definition).await
    }

    pub async fn is_listed(&self) -> Result<bool> {
        link::is_listed(self.bindings, self.name).await
    }

    /// The record of a source that is listed, or that the application declares and this then creates.
    ///
    /// The catalog is all that remembers one whose only stripe is lost.
    pub async fn listed_record(&self) -> Result<Option<Record>> {
        if !self.is_listed().await? {
            if self.bindings.declared(self.name).is_none() {
                return Ok(None);
            }
            cache::forget(self.bindings, self.name);
            cache::find(self.bindings, self.name).await?;
        }
        match self.handle(None).find().await {
            Err(error) if error.code == Code::Unavailable && error.retry_after_ms.is_none() => {
                Err(link::in_region(self.cataloged().await?.and_then(|known| known.definition.location), error))
            }
            found => found?.ok_or_else(|| lost_stripe(0)).map(Some),
        }
    }

    /// A region's copy of the record, for when the first stripe cannot be reached.
    pub async fn copied_record(&self) -> Option<Record> {
        let known = self.cataloged().await.ok()??.definition;
        let route = (!known.kind.regions().is_empty()).then(|| Route::new(Some(&known), ""))?;
        self.handle(known.location).probe(&route, false, now_ms()).await.ok()
    }

    /// The source as the catalog last noted it.
    async fn cataloged(&self) -> Result<Option<Snapshot>> {
        let json: Option<String> = link::catalog(self.bindings, CatalogCommand::Snapshot(self.name.to_owned())).await?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// The way to its stripes, for a look that must not wait long for a region that is down.
    pub fn hurried_handle(&self, record: &Record) -> SourceHandle<Stripes> {
        let mut handle = self.handle(record.location);
        handle.0.is_hurried = !record.kind.regions().is_empty() && !self.bindings.is_self_hosted();
        handle
    }

    pub async fn status(&self, record: &Record) -> Result<Status> {
        self.hurried_handle(record).status(record, now_ms()).await
    }

    /// The record of a source that exists and is not retired.
    pub async fn record(&self) -> Result<Record> {
        self.listed_record().await?.filter(|record| !record.retired).ok_or_else(unknown_source)
    }

    pub async fn evidence(&self, planned: Option<Words>) -> Result<Evidence> {
        let cataloged = self.cataloged().await?;
        Ok(Evidence {
            is_listed: cataloged.is_some() || self.is_listed().await?,
            cataloged,
            ..link::journal(self.bindings, JournalCommand::Evidence { planned }).await?
        })
    }

    pub async fn describe(&self, record: &Record) -> Result<Description<'a>> {
        let status = self.status(record).await?;
        let is_behind = status.journal.is_some_and(|journal| journal.behind);
        let warnings = [(is_behind, NOT_IN_JOURNAL), (!status.out_of_step.is_empty(), OUT_OF_STEP)];
        let warnings = warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned());
        let down = status.regions.iter().filter(|stripe| !stripe.up).map(|stripe| match stripe.region {
            Some(region) => format!("region {region} {IS_DOWN}"),
            None => format!("the first stripe {IS_DOWN}"),
        });
        let warnings = warnings.chain(down).collect();
        let restoring = record.is_restoring();
        let state = State { status, paused: record.paused || restoring, restoring, retired: record.retired };
        Ok(Description {
            name: self.name,
            definition: record.definition().with_defaults(),
            state,
            reset_keys: vec![],
            warnings,
        })
    }

    /// Describes a source that has just been changed, and tells this isolate's cache and the catalog.
    pub async fn note(&self, record: &Record) -> Result<Description<'a>> {
        cache::update(self.bindings, self.name, record);
        self.tell_catalog(record).await
    }

    pub async fn tell_catalog(&self, record: &Record) -> Result<Description<'a>> {
        let description = self.describe(record).await?;
        // A source that is being restored has no snapshot, and keeps its last.
        let snapshot = self.handle(record.location).snapshot(false, now_ms()).await.ok();
        let note = CatalogCommand::Note {
            name: self.name.to_owned(),
            kind: record.kind.name().to_owned(),
            revision: record.revision,
            retired: record.retired,
            snapshot: snapshot.map(|snapshot| to_json(&snapshot)),
            gauges: to_json(&Gauges::of(record, &description.state.status)),
        };
        link::catalog::<()>(self.bindings, note).await.map(|()| description)
    }
}
