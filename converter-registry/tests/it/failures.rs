//! Retries, failover, time-outs, and answers that no registry gives.

use std::time::{Duration, Instant};

use converter_core::ErrorKind::{Config, Data, Denied, Unavailable};
use converter_registry::{Guid, SchemaRequest, WireId};

use crate::support::*;

#[test]
fn only_passing_troubles_are_retried() {
    for status in [408, 429, 500, 502, 503, 504] {
        let server = Server::new(in_turn([Reply::new(status, ""), Reply::no_subjects()]));
        subjects(&server.url, &[]).unwrap();
        assert_eq!(server.lines().len(), 2);
    }
    for status in [400, 401, 403, 404, 409, 422, 501] {
        let server = Server::new(in_turn([Reply::new(status, ""), Reply::no_subjects()]));
        subjects(&format!("{0},{0}", server.url), &[]).unwrap_err();
        assert_eq!(server.lines().len(), 1);
    }
}

#[test]
fn retries_are_bounded() {
    for (settings, tries) in [(&[][..], 4), (&[("max.retries", "0")], 1)] {
        let server = Server::always(Reply::refusal(42901, "Too many requests"));
        assert_fails(
            subjects(&server.url, settings),
            Unavailable,
            &["429", &server.url],
        );
        assert_eq!(server.lines().len(), tries);
    }
}

#[test]
fn retry_after_is_obeyed_up_to_the_longest_wait() {
    let wait_for = |asked: &str, longest: &str| {
        let busy = Reply::new(429, "").with_header("Retry-After", asked);
        let server = Server::new(in_turn([busy, Reply::no_subjects()]));
        let start = Instant::now();
        let (result, log) = logged(|| subjects(&server.url, &[("retries.max.wait.ms", longest)]));
        result.unwrap();
        (log, start.elapsed())
    };
    let (log, waited) = wait_for("1", "20000");
    assert_has(&log, &["again in 1s"]);
    assert!(waited >= Duration::from_secs(1));
    assert_has(&wait_for("18446744073709551615", "7").0, &["again in 7ms"]);
    assert_has(
        &wait_for("Fri, 31 Dec 9999 23:59:59 GMT", "7").0,
        &["again in 7ms"],
    );
    assert_has(&wait_for("soon", "7").0, &["again in 0ns"]);
}

#[test]
fn the_next_url_takes_over_and_stays_in_use() {
    let (closed, down) = (ClosedPort::new(), Server::always(Reply::new(503, "")));
    let (portal, up) = (
        Server::always(Reply::new(200, "<html>")),
        Server::always(Reply::no_subjects()),
    );
    let registry = connect(
        &format!("{}, {} ,{},{}/", closed.url, down.url, portal.url, up.url),
        &[],
    );
    for _ in 0..2 {
        block_on(registry.subjects()).unwrap();
    }
    assert_eq!(
        [&down, &portal, &up].map(|server| server.lines().len()),
        [4, 1, 2]
    );
    assert_eq!(
        registry.description(),
        format!("the registry at {}", up.url)
    );
}

#[test]
fn when_all_urls_fail_each_is_named() {
    let (closed, down) = (ClosedPort::new(), Server::always(Reply::new(503, "")));
    let result = subjects(&format!("{},{}", closed.url, down.url), &[]);
    assert_fails(
        result,
        Unavailable,
        &[&closed.url, "cannot connect", &down.url, "503"],
    );
}

#[test]
fn a_reply_that_hangs_ends() {
    let half = Reply("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[".to_owned());
    for reply in [Reply::silence(), half] {
        let server = Server::always(reply);
        let settings = [("http.read.timeout.ms", "50"), ("max.retries", "1")];
        let (result, log) = logged(|| subjects(&server.url, &settings));
        assert_fails(
            result,
            Unavailable,
            &["did not answer in time", "http.read.timeout.ms"],
        );
        assert_eq!(log.matches("again in").count(), 1);
    }
}

#[test]
fn a_reply_may_be_as_large_as_the_limit() {
    let server = Server::always(Reply::new(200, r#"["abcdef"]"#));
    subjects(&server.url, &[("limits.reply.bytes", "10")]).unwrap();
    let too_large = subjects(&server.url, &[("limits.reply.bytes", "9")]);
    assert_fails(
        too_large,
        Unavailable,
        &["more than 9 bytes", "limits.reply.bytes"],
    );
}

#[test]
fn an_html_page_is_never_a_bad_record_and_is_not_shown() {
    let mut by_guid = Vec::new();
    WireId::Guid(Guid::from_bytes([7; 16])).append(&mut by_guid);
    for (status, kind) in [
        (200, Unavailable),
        (400, Config),
        (403, Denied),
        (404, Config),
        (502, Unavailable),
    ] {
        let server = Server::always(Reply::new(status, "<html>page</html>"));
        let converter = converter(&server.url, &[]);
        let outcomes = [
            write(&converter, &data("A")).map(drop),
            read(&converter, &framed(1)).map(drop),
            read(&converter, &by_guid).map(drop),
        ];
        for outcome in outcomes {
            let error = assert_fails(outcome, kind, &[&status.to_string()]);
            assert!(!error.to_string().contains("html"));
        }
    }
}

#[test]
fn the_registrys_code_decides_the_kind() {
    for (reply, kind) in [
        (Reply::refusal(40901, "its reasons"), Data),
        (Reply::refusal(42201, "its reasons"), Data),
        (
            Reply::new(409, r#"{"error_code":0,"message":"its reasons"}"#),
            Data,
        ),
        (Reply::refusal(409, "its reasons"), Data),
        (Reply::refusal(400, "its reasons"), Config),
        (Reply::refusal(413, "its reasons"), Config),
        (Reply::refusal(422, "its reasons"), Config),
        (
            Reply::new(422, r#"{"error_code":44302,"message":"its reasons"}"#),
            Config,
        ),
        (Reply::refusal(40401, "its reasons"), Denied),
        (Reply::refusal(42205, "its reasons"), Denied),
        (Reply::refusal(40301, "its reasons"), Denied),
        (Reply::refusal(50001, "its reasons"), Unavailable),
    ] {
        let (server, schema) = (Server::always(reply), schema("A"));
        let outcome =
            block_on(connect(&server.url, &[]).register(&SchemaRequest::new("s", &schema)));
        assert_fails(outcome, kind, &["its reasons"]);
    }
}

/// A registry with the schema `A` under `t-value`, which gives `reply` to targets with this start.
fn refusing(start: &'static str, reply: Reply) -> Server {
    let registry = converter_registry::in_memory();
    register(&registry, "t-value", &schema("A"));
    Server::new(move |request| match request.target.starts_with(start) {
        true => reply.clone(),
        false => answer(&*registry, request),
    })
}

#[test]
fn a_registry_without_associations_names_subjects_by_the_fallback() {
    let no_fallback = [("subject.name.strategy.fallback.type", "NONE")];
    for status in [400, 404, 405, 406, 409, 410, 415, 422, 501] {
        for reply in [
            Reply::refusal(status, "no"),
            Reply::new(status as _, "<html>"),
        ] {
            let server = refusing("/associations", reply);
            let bytes = write(&converter(&server.url, &[]), &data("A")).unwrap();
            assert_has(&server.last().target, &["/subjects/t-value/"]);
            assert_eq!(
                read(&converter(&server.url, &[]), &bytes).unwrap(),
                "A Some(1) []: x"
            );
            let error = write(&converter(&server.url, &no_fallback), &data("A")).unwrap_err();
            assert_ne!(error.kind(), Data, "{error}");
        }
    }
}

#[test]
fn an_association_that_may_be_hidden_is_not_passed_over() {
    for (status, kind) in [
        (401, Denied),
        (403, Denied),
        (429, Unavailable),
        (500, Unavailable),
    ] {
        let server = refusing("/associations", Reply::refusal(status, "no"));
        assert_fails(write(&converter(&server.url, &[]), &data("A")), kind, &[]);
    }
}

#[test]
fn a_refused_fetch_is_never_a_bad_record() {
    let mut by_guid = Vec::new();
    WireId::Guid(Guid::from_bytes([7; 16])).append(&mut by_guid);
    for code in [400, 404, 409, 414, 422, 42201] {
        for (route, bytes) in [("/schemas/ids", &framed(1)), ("/schemas/guids", &by_guid)] {
            let server = refusing(route, Reply::refusal(code, "its reasons"));
            assert_fails(
                read(&converter(&server.url, &[]), bytes),
                Config,
                &["its reasons"],
            );
        }
    }
}

#[test]
fn an_id_that_the_registry_cannot_have_is_a_bad_record() {
    let mut by_guid = Vec::new();
    WireId::Guid(Guid::from_bytes([7; 16])).append(&mut by_guid);
    let without_guids = Server::new(|request| match &*request.target {
        "/schemas/ids/1" => Reply::new(200, r#"{"schema":"\"int\""}"#),
        _ => Reply::refusal(404, "no route"),
    });
    for bytes in [by_guid, framed(-1)] {
        assert_fails(
            read(&converter(&without_guids.url, &[]), &bytes),
            Data,
            &["has no schema"],
        );
    }
}

#[test]
fn a_registry_without_the_id_1_is_not_taken_for_one_without_guids() {
    let mut by_guid = Vec::new();
    WireId::Guid(Guid::from_bytes([7; 16])).append(&mut by_guid);
    let server = Server::new(|request| match &*request.target {
        "/schemas/ids/1" => Reply::refusal(40403, "Schema 1 not found"),
        _ => Reply::refusal(404, "no route"),
    });
    assert_fails(
        read(&converter(&server.url, &[]), &by_guid),
        Config,
        &["no route"],
    );
}

#[test]
fn a_404_that_may_mean_a_missing_right_says_so() {
    let server = refusing(
        "/subjects",
        Reply::refusal(40401, "Subject 't-value' not found."),
    );
    let manual = ("auto.register.schemas", "false");
    for (settings, kind) in [
        (&[][..], Denied),
        (&[manual], Data),
        (&[manual, ("use.latest.version", "true")], Data),
    ] {
        assert_fails(
            write(&converter(&server.url, settings), &data("A")),
            kind,
            &["rights"],
        );
    }
    assert_fails(
        read(&converter(&server.url, &[]), &framed(2)),
        Data,
        &["rights"],
    );
}

#[test]
fn a_record_is_read_even_if_its_version_cannot_be_looked_up() {
    let registry = converter_registry::in_memory();
    register(&registry, "other", &schema("A"));
    let server = Server::new(move |request| match &*request.method {
        "POST" => Reply::refusal(422, "unknown field"),
        _ => answer(&*registry, request),
    });
    assert_eq!(
        read(&converter(&server.url, &[]), &framed(1)).unwrap(),
        "A None []: x"
    );
}

#[test]
fn a_bad_url_is_a_configuration_error() {
    for url in [
        "",
        ",",
        "localhost:8081",
        "./folder",
        "http://a/b@c",
        "http://a?b=c@d",
        "ftp://host",
        "http://",
        "http://a:b",
        "mock://a,mock://b",
    ] {
        let connected = converter_registry::connect(&params(url, &[]));
        assert_fails(
            connected,
            Config,
            &["`value.converter.schema.registry.url`"],
        );
    }
}

#[test]
fn checking_the_connection_names_the_step_that_failed() {
    // No DNS query can hold a label this long, so none is sent.
    let nameless = format!("http://{}.invalid", "x".repeat(64));
    let (closed, untrusted) = (ClosedPort::new(), Server::with_tls("server.pem", false));
    let servers = [(401, ""), (503, ""), (404, ""), (200, "{}"), (200, "[]")]
        .map(|(status, body)| Server::always(Reply::new(status, body)));
    let [locked, down, wrong_path, other_api, up] = servers.each_ref().map(|it| &it.url);
    block_on(connect(up, &[]).check_connection()).unwrap();
    for (url, step) in [
        (&nameless, "name look-up failed: "),
        (&closed.url, "connection failed: "),
        (&untrusted.url, "TLS failed: "),
        (locked, "authentication failed: "),
        (down, "request failed: "),
        (wrong_path, "not a registry: "),
        (other_api, "not a registry: "),
    ] {
        let error = block_on(connect(&format!("{up},{url}"), &[]).check_connection()).unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with(&format!("{step}the registry at {url}")),
            "{error}"
        );
    }
}

#[test]
fn a_client_outlives_the_runtime_of_its_first_request() {
    let server = Server::always(Reply::no_subjects());
    let registry = connect(&server.url, &[]);
    for _ in 0..2 {
        let without_io_or_timers = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        assert_eq!(
            without_io_or_timers.block_on(registry.subjects()).unwrap(),
            [""; 0]
        );
    }
}
