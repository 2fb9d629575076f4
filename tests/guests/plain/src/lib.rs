//! Functions with many kinds of WIT type, bound by wit-bindgen alone.

use exports::acme::shop::orders::{self, BasketBorrow, Parcel, Refusal};
use exports::acme::shop::stock;
use wasi::logging::logging::{Level, log};

wit_bindgen::generate!({ world: "acme:shop/plain", generate_all });

struct Shop;

export!(Shop);

impl Guest for Shop {
    fn perform(args: Vec<String>) -> Result<String, String> {
        args.iter().map(|errand| errands::perform(errand)).collect()
    }

    fn reverse(Blob { mut bytes }: Blob) -> Vec<u8> {
        bytes.reverse();
        bytes
    }

    fn setting(key: String) -> Option<String> {
        log(Level::Critical, "setting", &key);
        wasi::config::store::get(&key).unwrap()
    }
}

impl orders::Guest for Shop {
    type Basket = Self;

    fn send(parcel: Parcel, tries: Option<i8>) -> Result<(String, Parcel), Refusal> {
        let Parcel { grams, note, speed, marks, to } = &parcel;
        match grams {
            0 => Err(Refusal { limit: 1 }),
            _ => Ok((
                format!("{grams} {note:?} {speed:?} {} {to:?} {tries:?}", marks.bits()),
                parcel,
            )),
        }
    }

    fn count() -> u8 {
        1
    }

    fn empty(_: BasketBorrow<'_>) {}
}

impl orders::GuestBasket for Shop {
    fn new() -> Self {
        Self
    }
}

impl stock::Guest for Shop {
    fn count() -> u8 {
        2
    }
}
