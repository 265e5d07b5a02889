//! Pretrained models from the Hugging Face hub.

use std::path::{Path, PathBuf};

use latchwork_models::Pretrained;
use ureq::tls::{RootCerts, TlsConfig};

use crate::Error;

/// Where models come from, and where they are kept.
struct Hub {
    endpoint: String,
    token: Option<String>,
    cache: PathBuf,
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// `name` if that is a folder, or else a folder that holds the hub's model of that name.
///
/// `HF_ENDPOINT`, `HF_TOKEN` and `HF_HOME` mean what they mean to Hugging Face's clients.
pub fn fetch(name: &str) -> Result<PathBuf, Error> {
    if Path::new(name).is_dir() {
        return Ok(name.into());
    }
    let default_home = || std::env::home_dir().unwrap_or_default().join(".cache/huggingface");
    let hub = Hub {
        endpoint: std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into()),
        token: std::env::var("HF_TOKEN").ok(),
        cache: std::env::var_os("HF_HOME").map_or_else(default_home, PathBuf::from).join("latchwork"),
    };
    hub.model(name).map_err(|cause| Error::Hub { name: name.into(), cause })
}

impl Hub {
    fn model(&self, name: &str) -> Result<PathBuf, Cause> {
        let is_word = |word: &str| {
            word.starts_with(char::is_alphanumeric) && word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        };
        if !name.splitn(2, '/').all(is_word) {
            return Err("a name there is OWNER/MODEL".into());
        }
        let folder = self.cache.join(name);
        for choices in Pretrained::FILES {
            if !choices.iter().any(|files| files.iter().all(|file| folder.join(file).exists())) {
                let get = |files: &[&str]| files.iter().try_for_each(|file| self.download(name, file, &folder));
                choices[1..].iter().fold(get(choices[0]), |got, files| got.or_else(|_| get(files)))?;
            }
        }
        Ok(folder)
    }

    /// The file appears once it is whole.
    fn download(&self, name: &str, file: &str, folder: &Path) -> Result<(), Cause> {
        // The system's certificates, which a proxy needs.
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let mut request =
            ureq::get(format!("{}/{name}/resolve/main/{file}", self.endpoint)).config().tls_config(tls).build();
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let mut body = request.call().map_err(|cause| format!("{file}: {cause}"))?.into_body().into_reader();
        std::fs::create_dir_all(folder)?;
        let mut partial = tempfile::NamedTempFile::new_in(folder)?;
        std::io::copy(&mut body, &mut partial)?;
        Ok(partial.persist(folder.join(file)).map(drop)?)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::Hub;

    /// A hub of its own has the older layout, and breaks off the first download of the weights.
    #[test]
    fn the_older_layout_is_fetched_whole_and_once() {
        let (listener, cache) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
        let hub = Hub {
            endpoint: format!("http://{}", listener.local_addr().unwrap()),
            token: None,
            cache: cache.path().into(),
        };
        let server = std::thread::spawn(move || {
            for (count, mut stream) in listener.incoming().flatten().take(8).enumerate() {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                let is_newer = head[0].contains("tokenizer.json") || head[0].contains("safetensors");
                let (status, length) = (if is_newer { 404 } else { 200 }, if count == 5 { 9 } else { 2 });
                write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n\r\nok")
                    .unwrap();
            }
        });
        assert!(hub.model("owner/model").is_err() && hub.model("../model").is_err());
        let folder = hub.model("owner/model").unwrap();
        server.join().unwrap();
        assert_eq!(hub.model("owner/model").unwrap(), folder);
        let mut names: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["config.json", "merges.txt", "pytorch_model.bin", "vocab.json"]);
    }
}
