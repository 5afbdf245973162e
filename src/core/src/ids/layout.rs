use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::ids::date::{check_not_seconds, iso_date};
use crate::ids::formats::text::{Quoted, invalid_id};
use crate::ids::presets::{PRESETS, Preset};
use crate::{Code, Error, Result};

/// A lease must hold a few whole ticks inside its horizon.
const MAX_TICK_MS: u64 = 10_000;
const MAX_FIELDS: usize = 16;
const MAX_NAME_BYTES: usize = 32;
/// A field's value must be exact as a JavaScript number.
const MAX_FIELD_BITS: u32 = 53;
const MAX_WORKER_BITS: u32 = 32;
/// The last moment that a JavaScript `Date` holds. No layout mints past it.
pub(crate) const LAST_MS: u64 = 8_640_000_000_000_000;

/// A layout as it is written, before it is checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LayoutSpec {
    /// The Unix time at which the time field is 0.
    pub epoch_ms: u64,
    /// How long one step of the time field lasts.
    pub tick_ms: u64,
    /// Names and widths in bits, most significant first, with `time` on top.
    pub fields: Vec<(String, u32)>,
}

/// One field of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    /// Its name in the layout.
    pub name: &'a str,
    /// Its width.
    pub bits: u32,
    /// How many bits lie below it.
    pub shift: u32,
}

impl Field<'_> {
    /// This field's value in `id`.
    pub fn read(self, id: u64) -> u64 {
        (id >> self.shift) & ((1 << self.bits) - 1)
    }
}

/// How a Snowflake's bits are divided among time, worker ID and sequence.
///
/// ```
/// let discord = mintid::Layout::preset("discord")?;
/// assert_eq!(discord.time_ms(175_928_847_299_117_063), 1_462_015_105_796);
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "LayoutSpec", into = "LayoutSpec")]
pub struct Layout {
    spec: LayoutSpec,
    time_bits: u32,
    sequence_bits: u32,
    worker_bits: u32,
    /// The worker bits that lie below the sequence.
    sequence_shift: u32,
}

impl Layout {
    /// The preset with this name, in any letter case.
    pub fn preset(name: &str) -> Result<Self> {
        match PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name.trim_ascii())) {
            Some(preset) => Ok(preset.into()),
            None => {
                let names = PRESETS.map(|preset| preset.name).join(" ");
                Err(Error::invalid(format!("no layout is named {}; the presets are: {names}", Quoted(name))))
            }
        }
    }

    /// Every preset, with its name.
    pub fn presets() -> impl Iterator<Item = (&'static str, Self)> {
        PRESETS.iter().map(|preset| (preset.name, preset.into()))
    }

    /// The name of the preset that this layout equals.
    pub fn name(&self) -> Option<&'static str> {
        let fields = || self.spec.fields.iter().map(|(name, bits)| (name.as_str(), *bits));
        let is_same = |preset: &&Preset| {
            (preset.epoch_ms, preset.tick_ms) == (self.epoch_ms(), self.tick_ms())
                && fields().eq(preset.fields.iter().copied())
        };
        PRESETS.iter().find(is_same).map(|preset| preset.name)
    }

    /// Equal for any two layouts that mint the same IDs, whatever their fields are called. Releases of the npm package
    /// find each other's fixed workers by it, so its form must stay.
    pub fn key(&self) -> String {
        let shifts = u64::from(self.time_shift() * 64 + self.sequence_shift);
        format!("{} {} {} {shifts}", self.epoch_ms(), self.tick_ms(), self.ids_per_tick())
    }

    fn measure(spec: LayoutSpec) -> Self {
        let mut layout = Self { spec, time_bits: 0, sequence_bits: 0, worker_bits: 0, sequence_shift: 0 };
        for (name, bits) in layout.spec.fields.iter().rev() {
            match name.as_str() {
                "time" => layout.time_bits = *bits,
                "sequence" => (layout.sequence_bits, layout.sequence_shift) = (*bits, layout.worker_bits),
                _ => layout.worker_bits += bits,
            }
        }
        layout
    }

    /// The Unix time at which the time field is 0.
    pub fn epoch_ms(&self) -> u64 {
        self.spec.epoch_ms
    }

    /// How long one step of the time field lasts.
    pub fn tick_ms(&self) -> u64 {
        self.spec.tick_ms
    }

    /// The fields, most significant first.
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.spec.fields.iter().scan(self.bits(), |shift, (name, bits)| {
            *shift -= bits;
            Some(Field { name, bits: *bits, shift: *shift })
        })
    }

    /// The width of an ID.
    pub fn bits(&self) -> u32 {
        self.time_bits + self.time_shift()
    }

    /// The ID with every bit set.
    pub(crate) fn last_id(&self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub(crate) fn check_holds(&self, id: u64) -> Result<()> {
        if id > self.last_id() {
            return Err(invalid_id(format!("the ID has {} bits, and the layout {}", id.ilog2() + 1, self.bits())));
        }
        Ok(())
    }

    /// How many bits lie below the time field.
    pub fn time_shift(&self) -> u32 {
        self.sequence_bits + self.worker_bits
    }

    /// The largest worker ID.
    pub fn last_worker(&self) -> u32 {
        ((1_u64 << self.worker_bits) - 1) as u32
    }

    /// How many IDs one worker mints in a tick.
    pub fn ids_per_tick(&self) -> u64 {
        1 << self.sequence_bits
    }

    /// The difference between one worker's consecutive IDs in a tick.
    pub(crate) fn sequence_step(&self) -> u64 {
        1 << self.sequence_shift
    }

    /// The Unix time at which minting stops: the time field is full, or IDs would reach 2^63.
    pub fn end_ms(&self) -> u64 {
        let ticks = 1_u64 << self.time_bits.min(63 - self.time_shift());
        self.tick_start(self.epoch_ms().saturating_add(ticks.saturating_mul(self.tick_ms())).min(LAST_MS))
    }

    /// The start of the tick that holds `unix_ms`, or the epoch if that is later.
    pub fn tick_start(&self, unix_ms: u64) -> u64 {
        let since_epoch = unix_ms.saturating_sub(self.epoch_ms());
        self.epoch_ms() + since_epoch - since_epoch % self.tick_ms()
    }

    /// Rounds `unix_ms` up to the start of a tick.
    pub fn tick_at_or_after(&self, unix_ms: u64) -> u64 {
        self.tick_start(unix_ms.saturating_add(self.tick_ms() - 1))
    }

    /// The start of the tick in which `id` was minted.
    pub fn time_ms(&self, id: u64) -> u64 {
        self.epoch_ms().saturating_add((id >> self.time_shift()).saturating_mul(self.tick_ms()))
    }

    /// The worker ID in `id`: all fields but time and sequence, joined.
    pub fn worker(&self, id: u64) -> u32 {
        let above = id >> (self.sequence_shift + self.sequence_bits) << self.sequence_shift;
        (above | (id % self.sequence_step())) as u32 & self.last_worker()
    }

    /// The first ID of `worker` in the tick that holds `unix_ms`. Both must be in range.
    #[doc(hidden)]
    pub fn first_id(&self, unix_ms: u64, worker: u32) -> u64 {
        let tick = (unix_ms - self.epoch_ms()) / self.tick_ms();
        let worker = u64::from(worker);
        let above = worker >> self.sequence_shift << (self.sequence_shift + self.sequence_bits);
        (tick << self.time_shift()) | above | (worker % self.sequence_step())
    }

    /// Refuses an epoch that was given in seconds. A layout that is already stored or leased is not held to this.
    pub fn check_epoch(&self) -> Result<()> {
        check_not_seconds("a layout's epochMs", self.epoch_ms())
    }

    /// Checks that IDs can be minted at `unix_ms`.
    pub fn check_mints_at(&self, unix_ms: u64) -> Result<()> {
        if self.worker_bits == 0 {
            Err(Error::invalid("the layout has no worker field, so it only decodes"))
        } else if unix_ms < self.epoch_ms() {
            let (epoch, clock) = (iso_date(self.epoch_ms()), iso_date(unix_ms));
            Err(Error::invalid(format!(
                "the layout's epoch, {epoch}, is in the future: the clock reads {clock}; \
                 set the clock later, or use a layout with an earlier epoch"
            )))
        } else if unix_ms >= self.end_ms() {
            Err(self.expired())
        } else {
            Ok(())
        }
    }

    /// Checks that the layout has this worker ID.
    pub fn check_worker(&self, worker: u32) -> Result<()> {
        if worker > self.last_worker() {
            return Err(Error::invalid(format!(
                "worker must be from 0 to {} in this layout, not {worker}",
                self.last_worker()
            )));
        }
        Ok(())
    }

    /// The error for minting after the layout's end.
    pub fn expired(&self) -> Error {
        Error::new(Code::LayoutExpired, format!("the layout ran out at {}", iso_date(self.end_ms())))
    }
}

impl Default for Layout {
    /// The `standard` preset.
    fn default() -> Self {
        (&PRESETS[0]).into()
    }
}

impl From<&Preset> for Layout {
    fn from(preset: &Preset) -> Self {
        let fields = preset.fields.iter().map(|(name, bits)| ((*name).to_owned(), *bits)).collect();
        Self::measure(LayoutSpec { epoch_ms: preset.epoch_ms, tick_ms: preset.tick_ms, fields })
    }
}

impl From<Layout> for LayoutSpec {
    fn from(layout: Layout) -> Self {
        layout.spec
    }
}

impl TryFrom<LayoutSpec> for Layout {
    type Error = Error;

    fn try_from(spec: LayoutSpec) -> Result<Self> {
        let fields = &spec.fields;
        let named = |name: &str| fields.iter().filter(|field| field.0 == name).count();
        let first = fields.first().map_or("", |field| &field.0);
        require(spec.epoch_ms < LAST_MS, "a layout's epochMs must be a Unix time in milliseconds", &spec.epoch_ms)?;
        require((1..=MAX_TICK_MS).contains(&spec.tick_ms), "a layout's tickMs must be from 1 to 10000", &spec.tick_ms)?;
        require(fields.len() <= MAX_FIELDS, "a layout has at most 16 fields", &fields.len())?;
        require(first == "time", "a layout's first field must be time", &Quoted(first))?;
        Error::require(named("sequence") > 0, "a layout needs a field named sequence")?;
        for (name, bits) in fields {
            require((1..=MAX_NAME_BYTES).contains(&name.len()), "a field's name must have 1 to 32 bytes", &name.len())?;
            let repeated = format_args!("{} twice", Quoted(name));
            require(named(name) == 1, "a layout's fields must have different names", &repeated)?;
            require((1..=MAX_FIELD_BITS).contains(bits), "a field must have 1 to 53 bits", bits)?;
        }
        let layout = Self::measure(spec);
        require(layout.bits() <= 64, "a layout has at most 64 bits", &layout.bits())?;
        let rule = "a layout's worker fields have at most 32 bits together";
        require(layout.worker_bits <= MAX_WORKER_BITS, rule, &layout.worker_bits)?;
        Ok(layout)
    }
}

fn require(holds: bool, rule: &str, found: &dyn Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(format!("{rule}, not {found}"))) }
}
