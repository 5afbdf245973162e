//! UUIDs of versions 1 and 6, which hold the same 60-bit time in different orders.

use uuid::Uuid;

use crate::{Error, Result};

/// How many ticks of 100 ns make a millisecond.
pub const TICKS_PER_MS: u16 = 10_000;
/// The start of the Gregorian calendar, 1582-10-15, from which ticks count.
const EPOCH_MS: i64 = -12_219_292_800_000;

/// Which order the time's bits are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Version 1: the low bits first.
    V1,
    /// Version 6: the high bits first, so that IDs sort by time.
    V6,
}

impl Order {
    /// The time in `id`, in ticks.
    pub fn read(self, id: Uuid) -> u64 {
        let (high, _) = id.as_u64_pair();
        match self {
            Self::V1 => (high & 0xfff) << 48 | (high & 0xffff_0000) << 16 | high >> 32,
            Self::V6 => high >> 16 << 12 | high & 0xfff,
        }
    }

    /// `id` with this version and time. Its variant, clock sequence and node stay.
    ///
    /// ```
    /// use mintid::internal::uuid_v1::Order;
    ///
    /// let v1 = mintid::Uuid::from_u128(0xc232ab00_9414_11ec_b3c8_9f6bdeced846);
    /// assert_eq!(Order::V6.write(Order::V1.read(v1), v1).to_string(), "1ec9414c-232a-6b00-b3c8-9f6bdeced846");
    /// ```
    pub fn write(self, ticks: u64, id: Uuid) -> Uuid {
        let high = match self {
            Self::V1 => ticks << 32 | ticks >> 16 & 0xffff_0000 | 0x1000 | ticks >> 48,
            Self::V6 => ticks >> 12 << 16 | 0x6000 | ticks & 0xfff,
        };
        Uuid::from_u64_pair(high, id.as_u64_pair().1)
    }
}

/// The ticks at `extra_ticks` past a Unix time.
pub fn ticks(unix_ms: i64, extra_ticks: u16) -> Result<u64> {
    let ticks = unix_ms.saturating_sub(EPOCH_MS).saturating_mul(TICKS_PER_MS.into()).saturating_add(extra_ticks.into());
    let fits = (0..1 << 60).contains(&ticks);
    Error::require(fits, "the time of a version 1 or 6 UUID must be from 1582-10-15 to 5236-03-31")?;
    Ok(ticks as u64)
}

/// The Unix millisecond that holds `ticks`.
pub fn unix_ms(ticks: u64) -> i64 {
    (ticks / u64::from(TICKS_PER_MS)) as i64 + EPOCH_MS
}

/// The second half of a UUID: whose it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// 14 bits that tell apart the runs of one node.
    pub clock_sequence: u16,
    /// A MAC address, or random bits with the multicast bit set.
    pub node: [u8; 6],
}

impl Origin {
    /// An origin that cannot be taken for a MAC address.
    pub fn random([high, low, a, b, c, d, e, f]: [u8; 8]) -> Self {
        Self { clock_sequence: u16::from_be_bytes([high, low]) % (1 << 14), node: [a | 1, b, c, d, e, f] }
    }

    /// The origin in `id`.
    pub fn of(id: Uuid) -> Self {
        let [.., high, low, a, b, c, d, e, f] = id.into_bytes();
        Self { clock_sequence: u16::from_be_bytes([high, low]) % (1 << 14), node: [a, b, c, d, e, f] }
    }

    /// Whether the node is a network card's address, as it is when its multicast bit is clear.
    pub fn is_mac_address(self) -> bool {
        self.node[0] & 1 == 0
    }

    /// The UUID of this origin at a time.
    pub fn mint(self, order: Order, ticks: u64) -> Uuid {
        let ([high, low], [a, b, c, d, e, f]) = (self.clock_sequence.to_be_bytes(), self.node);
        order.write(ticks, Uuid::from_u64_pair(0, u64::from_be_bytes([0x80 | high & 0x3f, low, a, b, c, d, e, f])))
    }
}

/// Gives a time and an origin that it has not given before.
///
/// It follows the clock. Where that would repeat a time, it takes a new origin.
#[derive(Clone, Debug, Default)]
pub struct Stamper {
    last: Option<(u64, Origin)>,
}

impl Stamper {
    /// A stamper that has given nothing.
    pub const fn new() -> Self {
        Self { last: None }
    }

    /// The next ticks and origin. `fresh` is the origin to change to, if need be.
    pub fn stamp(&mut self, now_ms: i64, fresh: Origin) -> Result<(u64, Origin)> {
        let now = ticks(now_ms, 0)?;
        let next = match self.last {
            Some((last, origin)) if unix_ms(last + 1) <= now_ms => (now.max(last + 1), origin),
            _ => (now, fresh),
        };
        Ok(*self.last.insert(next))
    }
}
