//! `image FILE` prints an image's PCRs. `request HEX` prints what the module is asked, and
//! `document HEX` and `random HEX` print its answers.

use aws_nitro_enclaves_image_format::utils::{eif_reader::EifReader, get_pcrs};
use aws_nitro_enclaves_nsm_api::api::{Request, Response};
use sha2::Sha384;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let bytes = || hex::decode(&words[1]).unwrap();
    let answer = |response| println!("{}", hex::encode(serde_cbor::to_vec(&response).unwrap()));
    match words[0].as_str() {
        "image" => {
            let mut image = EifReader::from_eif(words[1].clone()).unwrap();
            assert!(image.check_crc() && image.get_metadata().is_some());
            let pcrs = get_pcrs(
                &mut image.image_hasher,
                &mut image.bootstrap_hasher,
                &mut image.app_hasher,
                &mut image.cert_hasher,
                Sha384::default(),
                false,
            )
            .unwrap();
            for name in ["PCR0", "PCR1", "PCR2"] {
                println!("{}", pcrs[name]);
            }
        }
        "request" => match serde_cbor::from_slice(&bytes()).unwrap() {
            Request::Attestation { user_data, .. } => {
                println!("{}", hex::encode(user_data.unwrap()))
            }
            Request::GetRandom => println!("random"),
            other => panic!("{other:?}"),
        },
        "document" => answer(Response::Attestation { document: bytes() }),
        "random" => answer(Response::GetRandom { random: bytes() }),
        other => panic!("{other}"),
    }
}
