//! Carrying a thread's snapshots. The work is `abide-workspace`'s.

use std::io::BufReader;

use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

use super::parcel::{Packed, Parcel};
use crate::serving::Serving;

/// Gives the name of the store that has this thread's snapshots, if it has any.
#[derive(Serialize, Deserialize)]
pub struct FindSnapshotStore(pub String);

impl FindSnapshotStore {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Option<String>> {
        Ok(serving.home.snapshots().store_name_of(&self.0)?)
    }
}

/// Gives all the snapshots in the store with this name.
#[derive(Serialize, Deserialize)]
pub struct ListSnapshots(pub String);

impl ListSnapshots {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Vec<String>> {
        serving.home.snapshots().list(&self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub struct PackSnapshots {
    pub thread: String,
    pub store: String,
    /// What the receiver has.
    pub known: Vec<String>,
}

impl PackSnapshots {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Packed> {
        Packed::by(serving, |parcel| {
            serving.home.snapshots().pack(&self.thread, &self.store, &self.known, parcel)
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct UnpackSnapshots {
    pub thread: String,
    pub store: String,
    pub parcel: Parcel,
}

impl UnpackSnapshots {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let mut parcel = BufReader::new(self.parcel.open(serving)?);
        serving.home.snapshots().unpack(&self.thread, &self.store, &mut parcel)
    }
}
