//! The HTTP API. The same routes are served on loopback and on the home's Unix socket.

// What the routes share.
mod accepting;
mod errors;
mod follower;
mod guard;
mod params;

// The routes, a file to each resource.
mod app;
mod changes;
mod control;
mod delegation;
mod devices;
mod events;
mod files;
mod host;
mod imports;
mod messages;
mod reading;
mod search;
mod socket;
mod threads;

use std::sync::{Arc, LazyLock};

use abide_core::Problem;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Router, middleware};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::host::Host;

/// This is room for the longest message even if JSON has to escape every character of it.
const MAX_BODY_BYTES: usize = 32 << 20;

#[derive(OpenApi)]
#[openapi(
    info(title = "abide", description = "A host for conversations with coding agents."),
    security(("token" = [])),
    components(schemas(Problem, abide_api::Update, abide_api::Goodbye, socket::Hello))
)]
struct Document;

/// Each route is declared together with its description.
fn routes() -> OpenApiRouter<Arc<Host>> {
    OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(openapi))
        .routes(routes!(host::status))
        .routes(routes!(host::release_all))
        .routes(routes!(host::shut_down))
        .routes(routes!(host::agents))
        .routes(routes!(host::checkup))
        .routes(routes!(host::disk))
        .routes(routes!(reading::list, threads::create))
        .routes(routes!(reading::page, threads::configure, threads::delete))
        .routes(routes!(reading::export))
        .routes(routes!(search::search))
        .routes(routes!(changes::changes))
        .routes(routes!(changes::commit))
        .routes(routes!(imports::conversations))
        .routes(routes!(imports::import))
        .routes(routes!(imports::import_more))
        .routes(routes!(imports::hand_over))
        .routes(routes!(reading::item))
        .routes(routes!(reading::catalog))
        .routes(routes!(messages::send))
        .routes(routes!(messages::edit, messages::withdraw))
        .routes(routes!(messages::answer))
        .routes(routes!(control::stop))
        .routes(routes!(control::resume))
        .routes(routes!(control::release))
        .routes(routes!(threads::see))
        .routes(routes!(files::upload))
        .routes(routes!(files::attachment))
        .routes(routes!(files::folders))
        .routes(routes!(files::files))
        .routes(routes!(devices::invite))
        .routes(routes!(devices::list, devices::pair))
        .routes(routes!(devices::revoke))
        .routes(routes!(delegation::run))
        .routes(routes!(socket::feed))
        .routes(routes!(events::of_host))
        .routes(routes!(events::of_thread))
}

pub fn router(host: Arc<Host>) -> Router {
    Router::from(routes())
        .fallback(axum::routing::get(app::serve))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::map_response(errors::as_problem))
        .layer(middleware::from_fn_with_state(host.clone(), guard::admit))
        .with_state(host)
}

/// This document.
#[utoipa::path(get, path = "/api/openapi.json", responses((status = OK, content_type = "application/json")))]
async fn openapi() -> impl IntoResponse {
    static JSON: LazyLock<String> = LazyLock::new(document_as_json);
    ([(CONTENT_TYPE, "application/json")], JSON.as_str())
}

fn document_as_json() -> String {
    let mut document = routes().into_openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);

    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let error = ResponseBuilder::new().description("An error.").content("application/json", problem).build();
    for path in document.paths.paths.values_mut() {
        let operations = [&mut path.get, &mut path.post, &mut path.patch, &mut path.delete];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.insert("default".into(), error.clone().into());
        }
    }
    document.to_json().expect("the document is plain data")
}
