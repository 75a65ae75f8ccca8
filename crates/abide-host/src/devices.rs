//! Browsers that are signed in. Each has traded a one-time code for a token of its own, and only digests are stored.

use std::io::ErrorKind;
use std::path::PathBuf;

use abide_core::model::{MINUTE_MS, Time, Timer, headline};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use abide_core::problem::{Code, Result};
use abide_sys::write_private;

const CODE_LIFE_MS: u64 = 10 * MINUTE_MS;

pub struct Devices {
    path: PathBuf,
    /// Watched by open streams, which end when their device is revoked.
    pub register: watch::Sender<Register>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Register {
    pub devices: Vec<Device>,
    codes: Vec<(String, Timer)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    pub name: String,
    pub paired_at: Time,
    digest: String,
}

pub fn secret() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

fn digest(secret: &str) -> String {
    format!("{:x}", Sha256::digest(secret))
}

impl Devices {
    pub fn load(path: PathBuf) -> Result<Self> {
        let register = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Register::default(),
            bytes => serde_json::from_slice(&bytes?).map_err(|error| {
                Code::Setup.problem(
                    format!("{} is damaged: {error}", path.display()),
                    "delete it, which signs every browser out",
                )
            })?,
        };
        Ok(Self { path, register: watch::Sender::new(register) })
    }

    /// The id of the device that has this token.
    pub fn holder(&self, token: &str) -> Option<String> {
        let digest = digest(token);
        self.register
            .borrow()
            .devices
            .iter()
            .find(|device| device.digest == digest)
            .map(|device| device.id.clone())
    }

    /// A new code, and when it expires.
    pub fn invite(&self, now: Time) -> Result<(String, Time)> {
        let (code, life) = (uuid::Uuid::new_v4().simple().to_string(), Timer::after(now, CODE_LIFE_MS));
        self.change(now, |register| {
            register.codes.push((digest(&code), life));
            Ok((code, life.due_at))
        })
    }

    /// Spends a code. Returns the new device's id and token.
    pub fn pair(&self, now: Time, code: &str, name: &str) -> Result<(String, String)> {
        self.change(now, |register| {
            register.codes.extract_if(.., |(known, _)| *known == digest(code)).next().ok_or_else(|| {
                Code::Unauthorized
                    .problem("this link has expired or was already used", "run `abide pair` for a new one")
            })?;
            let (id, token) = (secret()[..8].to_owned(), secret());
            register.devices.push(Device {
                id: id.clone(),
                name: headline(name, 80),
                paired_at: now,
                digest: digest(&token),
            });
            Ok((id, token))
        })
    }

    pub fn revoke(&self, now: Time, id: &str) -> Result<()> {
        self.change(now, |register| {
            let revoked = register.devices.extract_if(.., |device| device.id == id).next().map(drop);
            revoked.ok_or_else(|| {
                Code::NotFound.problem(format!("there is no device {id:?}"), "`abide devices` lists them")
            })
        })
    }

    fn change<T>(&self, now: Time, change: impl FnOnce(&mut Register) -> Result<T>) -> Result<T> {
        let mut register = self.register.borrow().clone();
        register.codes.retain(|(_, life)| !life.is_due(now));
        let result = change(&mut register)?;
        write_private(&self.path, &crate::feed::json(&register))?;
        self.register.send_replace(register);
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_for_ten_minutes_and_over_a_restart() {
        let dir = tempfile::tempdir().unwrap();
        let load = || Devices::load(dir.path().join("devices")).unwrap();
        let ((code, expires_at), (late, _)) =
            (load().invite(Time(0)).unwrap(), load().invite(Time(0)).unwrap());
        let (id, token) = load().pair(expires_at.minus(1), &code, "Phone").unwrap();
        assert_eq!(load().holder(&token), Some(id));
        assert!(load().pair(Time(0), &code, "Phone").is_err());
        assert!(load().pair(expires_at, &late, "Phone").is_err());
    }
}
