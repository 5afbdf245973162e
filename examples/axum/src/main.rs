//! A service that gives each order an ID, and one invoice number however often that is asked for.

use std::env;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use mintid::NumberRequest;
use mintid::tokio::{Client, Ids, Series};

type Reply = Result<String, (StatusCode, String)>;

async fn place_order(State(orders): State<Ids>) -> Reply {
    Ok(orders.next().await.map_err(unavailable)?.to_string())
}

async fn invoice_order(State(invoices): State<Series>, Path(order): Path<u64>) -> Reply {
    let request = NumberRequest { reference: Some(format!("order-{order}")), ..Default::default() };
    Ok(invoices.issue(request).await.map_err(unavailable)?.text)
}

fn unavailable(error: mintid::Error) -> (StatusCode, String) {
    eprintln!("{error}");
    (StatusCode::SERVICE_UNAVAILABLE, error.code.as_str().into())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = Client::new(&env::var("MINTID_URL")?, &env::var("MINTID_TOKEN")?)?;
    let app = Router::new()
        .route("/orders", post(place_order).with_state(client.open("orders").await?))
        .route("/orders/{order}/invoice", post(invoice_order).with_state(client.series("invoices")?));

    let port = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    println!("Listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
