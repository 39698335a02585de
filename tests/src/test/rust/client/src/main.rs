//! Uses a cluster through the zookeeper-client crate. `ForeignClient.java` describes the steps.

use std::time::Duration;
use zookeeper_client::{Acls, Client, CreateMode, EventType, MultiReadResult};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

async fn connect(hosts: &str, client_dir: Option<&String>) -> Outcome<Client> {
    let connector = Client::connector().with_session_timeout(Duration::from_secs(30));
    match client_dir {
        None => Ok(connector.connect(hosts).await?),
        #[cfg(not(feature = "tls"))]
        Some(_) => Err("built without the tls feature".into()),
        #[cfg(feature = "tls")]
        Some(dir) => {
            let read = |file| std::fs::read_to_string(format!("{dir}/{file}"));
            let tls = zookeeper_client::TlsOptions::new()
                .with_pem_ca(&read("ca.pem")?)?
                .with_pem_identity(&read("cert.pem")?, &read("key.pem")?)?;
            Ok(connector.with_tls(tls).secure_connect(hosts).await?)
        }
    }
}

async fn run(args: &[String]) -> Outcome<()> {
    let client = connect(&args[1], args.get(3)).await?;
    let path = |name: &str| format!("{}/{name}", args[2]);
    let lasting = CreateMode::Persistent.with_acls(Acls::anyone_all());
    let ephemeral = CreateMode::Ephemeral.with_acls(Acls::anyone_all());

    for size in [0, 1, 100, 1000, 5000] {
        let (node, value) = (path(&format!("n{size}")), vec![b'x'; size]);
        client.create(&node, &value, &lasting).await?;
        let (data, stat) = client.get_data(&node).await?;
        assert_eq!((data.len(), stat.data_length as usize), (size, size));
        assert_eq!(data, value);
    }
    let mut writer = client.new_multi_writer();
    writer.add_set_data(&path("n1"), b"multi", Some(0))?;
    writer.add_create(&path("alive"), b"", &ephemeral)?;
    writer.commit().await?;
    let mut reader = client.new_multi_reader();
    reader.add_get_data(&path("n1"))?;
    reader.add_get_children(&args[2])?;
    assert!(matches!(
        &reader.commit().await?[..],
        [MultiReadResult::Data { data, .. }, MultiReadResult::Children { children }]
            if data == b"multi" && children.len() == 7
    ));

    let (_, _, watcher) = client.get_and_watch_data(&path("signal")).await?;
    println!("watching");
    let event = watcher.changed().await;
    assert_eq!(event.event_type, EventType::NodeDataChanged);
    let (_, stat) = client.get_data(&path("alive")).await?;
    assert_eq!(stat.ephemeral_owner, client.session_id().0);
    Ok(())
}

fn main() -> Outcome<()> {
    let args: Vec<String> = std::env::args().collect();
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    runtime.block_on(run(&args))
}
