//! The embeddings API, as OpenAI defined it and many servers imitate it.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use skillcell_core::Context;

use super::link::Link;
use super::{http, retry};
use crate::{Embedder, ModelError};

pub(super) const PATH: &str = "embeddings";

/// Texts in one request, which is within what every common server takes.
const BATCH: usize = 32;

pub(super) struct Embeddings(pub(super) Link);

#[derive(Deserialize)]
struct Answer {
    data: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    /// Gemini leaves out a zero.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

#[async_trait]
impl Embedder for Embeddings {
    fn name(&self) -> &str {
        &self.0.name
    }

    async fn embed(&self, texts: &[&str], cx: &Context) -> Result<Vec<Vec<f32>>, ModelError> {
        let (link, mut vectors) = (&self.0, Vec::with_capacity(texts.len()));
        for batch in texts.chunks(BATCH) {
            // One empty text would have them all refused.
            let input: Vec<_> =
                batch.iter().map(|&text| if text.is_empty() { " " } else { text }).collect();
            let body = http::json(
                json!({ "model": link.name, "input": input, "encoding_format": "float" }),
            );
            let Answer { mut data } =
                retry::persist(link, cx, || link.endpoint.value(body.clone())).await?;
            if data.len() != batch.len() {
                let (rows, texts) = (data.len(), batch.len());
                return Err(ModelError::Malformed(format!("{rows} vectors for {texts} texts")));
            }
            data.sort_by_key(|row| row.index);
            vectors.extend(data.into_iter().map(|row| row.embedding));
        }
        if vectors.iter().any(|vector| vector.is_empty() || vector.len() != vectors[0].len()) {
            return Err(ModelError::Malformed("vectors that are empty or differ in length".into()));
        }
        Ok(vectors)
    }
}
