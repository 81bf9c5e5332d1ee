//! As much of Avro as manifests need, with bounds on what a hostile file can cost.
//!
//! `apache-avro` 0.21 misreads Iceberg's UUIDs, and cannot copy a record byte for byte.

use std::collections::{BTreeMap, HashMap};
use std::io::{Read, Write};
use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;

const MAGIC: &[u8] = b"Obj\x01";
const SYNC_BYTES: usize = 16;
const MAX_UNPACKED_BYTES: usize = 512 << 20;
const MAX_RECORDS: usize = 2_000_000;
const MAX_VALUES_PER_RECORD: usize = 1_000_000;
const MAX_DEPTH: usize = 16;

pub(super) type Result<T> = std::result::Result<T, String>;

/// A value, with the differences that type promotion makes taken out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Datum {
    Null,
    /// Also a boolean, a date or a time.
    Int(i64),
    /// The bits of a double, with one NaN.
    Float(u64),
    /// Unscaled.
    Decimal(i128),
    Bytes(Bytes),
    /// An array's items or a record's fields.
    List(Vec<Datum>),
}

#[derive(Clone)]
pub(super) enum Type {
    Null,
    Boolean,
    Int,
    Float,
    Double,
    Bytes,
    Fixed(usize),
    Decimal(Arc<Type>),
    Union(Arc<[Type]>),
    Array(Arc<Type>),
    Record(Fields),
}

/// With their Iceberg field IDs.
pub(super) type Fields = Arc<[(Option<i64>, Type)]>;

pub(super) struct Container {
    pub metadata: BTreeMap<String, Bytes>,
    pub schema: Value,
    pub fields: Fields,
    blocks: Vec<(usize, Bytes)>,
}

pub(super) struct Decoder {
    rest: Bytes,
    fuel: usize,
}

impl Datum {
    pub fn int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn bytes(&self) -> Option<&Bytes> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn float(value: f64) -> Self {
        Self::Float(if value.is_nan() { f64::NAN } else { value }.to_bits())
    }

    /// From two's complement, big-endian.
    pub fn decimal(bytes: &[u8]) -> Option<Self> {
        let mut wide = [if *bytes.first()? > 127 { 0xFF } else { 0 }; 16];
        wide[16_usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
        Some(Self::Decimal(i128::from_be_bytes(wide)))
    }
}

impl Type {
    /// Returns its depth too. A name is known only after its definition, so no type holds itself.
    fn parse(schema: &Value, named: &mut HashMap<String, (Self, usize)>) -> Result<(Self, usize)> {
        let mut depth = 0;
        let mut inner = |schema: &Value| {
            let (parsed, below) = Self::parse(schema, named)?;
            depth = depth.max(below + 1);
            Ok::<_, String>(parsed)
        };
        let parsed = match schema.as_str().or(schema["type"].as_str()) {
            Some("null") => Self::Null,
            Some("boolean") => Self::Boolean,
            Some("int" | "long" | "enum") => Self::Int,
            Some("float") => Self::Float,
            Some("double") => Self::Double,
            Some("bytes" | "string") => Self::Bytes,
            Some("fixed") => {
                Self::Fixed(schema["size"].as_u64().ok_or("a fixed has no size")? as usize)
            }
            Some("array") => Self::Array(inner(&schema["items"])?.into()),
            Some("map") => {
                let pair = [(None, Self::Bytes), (None, inner(&schema["values"])?)];
                Self::Array(Self::Record(pair.into()).into())
            }
            Some("record") => {
                let fields = schema["fields"].as_array().ok_or("a record has no fields")?.iter();
                let field =
                    |field: &Value| Ok((field["field-id"].as_i64(), inner(&field["type"])?));
                Self::Record(fields.map(field).collect::<Result<_>>()?)
            }
            Some(name) => {
                let known = named.get(name.rsplit('.').next().unwrap_or(name));
                return known.cloned().ok_or_else(|| format!("the type {name:?} is unknown"));
            }
            None => {
                let branches = schema.as_array().ok_or("a type is malformed")?;
                Self::Union(branches.iter().map(inner).collect::<Result<_>>()?)
            }
        };
        if depth > MAX_DEPTH {
            return Err("its types are nested too deeply".to_owned());
        }
        let is_decimal = schema["logicalType"] == "decimal";
        let parsed = if is_decimal { Self::Decimal(parsed.into()) } else { parsed };
        if let Some(name) = schema["name"].as_str().and_then(|name| name.rsplit('.').next()) {
            named.insert(name.to_owned(), (parsed.clone(), depth));
        }
        Ok((parsed, depth))
    }
}

impl Decoder {
    pub fn new(bytes: Bytes) -> Self {
        Self { rest: bytes, fuel: MAX_VALUES_PER_RECORD }
    }

    pub fn read(&mut self, kind: &Type) -> Result<Datum> {
        self.value(kind, true)
    }

    /// The encoding of the next value.
    pub fn raw(&mut self, kind: &Type) -> Result<Bytes> {
        let start = self.rest.clone();
        self.value(kind, false)?;
        Ok(start.slice(..start.len() - self.rest.len()))
    }

    fn value(&mut self, kind: &Type, keep: bool) -> Result<Datum> {
        self.fuel = self.fuel.checked_sub(1).ok_or("a record has too many values")?;
        let mut items = Vec::new();
        Ok(match kind {
            Type::Null => Datum::Null,
            Type::Boolean => Datum::Int(self.array::<1>()?[0].into()),
            Type::Int => Datum::Int(self.long()?),
            Type::Float => Datum::float(f32::from_le_bytes(self.array()?).into()),
            Type::Double => Datum::float(f64::from_le_bytes(self.array()?)),
            Type::Bytes => Datum::Bytes(self.sized()?),
            Type::Fixed(size) => Datum::Bytes(self.take(*size)?),
            Type::Decimal(inner) => {
                let encoded = self.read(inner)?;
                encoded.bytes().and_then(|bytes| Datum::decimal(bytes)).ok_or("a decimal is bad")?
            }
            Type::Union(branches) => {
                let branch = branches.get(self.count()?).ok_or("a union has no such branch")?;
                self.value(branch, keep)?
            }
            Type::Record(fields) => {
                for (_, field) in fields.iter() {
                    items.extend(Some(self.value(field, keep)?).filter(|_| keep));
                }
                Datum::List(items)
            }
            Type::Array(item) => loop {
                let count = self.long()?;
                if count == 0 {
                    break Datum::List(items);
                } else if count < 0 {
                    self.long()?;
                }
                for _ in 0..count.unsigned_abs() {
                    items.extend(Some(self.value(item, keep)?).filter(|_| keep));
                }
            },
        })
    }

    fn long(&mut self) -> Result<i64> {
        let mut zigzag = 0_u64;
        for (index, byte) in self.rest.iter().take(10).enumerate() {
            zigzag |= u64::from(byte & 0x7F) << (7 * index);
            if *byte < 0x80 {
                bytes::Buf::advance(&mut self.rest, index + 1);
                return Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            }
        }
        Err("a number is cut short".to_owned())
    }

    fn count(&mut self) -> Result<usize> {
        self.long()?.try_into().map_err(|_| "a length is negative".to_owned())
    }

    fn sized(&mut self) -> Result<Bytes> {
        let size = self.count()?;
        self.take(size)
    }

    fn take(&mut self, size: usize) -> Result<Bytes> {
        (size <= self.rest.len())
            .then(|| self.rest.split_to(size))
            .ok_or_else(|| "it is cut short".to_owned())
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?[..].try_into().map_err(|_| "it is cut short".to_owned())
    }
}

impl Container {
    pub fn parse(bytes: Bytes) -> Result<Self> {
        let mut file = Decoder::new(bytes);
        if file.take(MAGIC.len())? != MAGIC {
            return Err("it is not an Avro file".to_owned());
        }
        let pair = Type::Record([(None, Type::Bytes), (None, Type::Bytes)].into());
        let pairs = file.read(&Type::Array(pair.into()))?;
        let mut metadata: BTreeMap<_, _> = pairs
            .items()
            .iter()
            .filter_map(|pair| {
                Some((pair.items()[0].text()?.to_owned(), pair.items()[1].bytes()?.clone()))
            })
            .collect();
        let (codec, sync) = (metadata.remove("avro.codec"), file.take(SYNC_BYTES)?);
        let schema = metadata.remove("avro.schema").unwrap_or_default();
        let schema: Value = serde_json::from_slice(&schema).map_err(|error| error.to_string())?;
        let (Type::Record(fields), _) = Type::parse(&schema, &mut HashMap::new())? else {
            return Err("it does not hold records".to_owned());
        };

        let (mut blocks, mut room, mut records) = (Vec::new(), MAX_UNPACKED_BYTES, MAX_RECORDS);
        while !file.rest.is_empty() {
            let (count, packed) = (file.count()?, file.sized()?);
            let block = unpack(codec.as_deref().unwrap_or(b"null"), packed, room)?;
            room = room.checked_sub(block.len()).ok_or("it is too large")?;
            records = records.checked_sub(count.max(1)).ok_or("it has too many records")?;
            if file.take(SYNC_BYTES)? != sync {
                return Err("a block is damaged".to_owned());
            }
            blocks.push((count, block));
        }
        Ok(Self { metadata, schema, fields, blocks })
    }

    /// `read` must take exactly one record.
    pub fn records<T>(&self, mut read: impl FnMut(&mut Decoder) -> Result<T>) -> Result<Vec<T>> {
        let mut records = Vec::new();
        for (count, block) in &self.blocks {
            let mut decoder = Decoder::new(block.clone());
            for _ in 0..*count {
                // Values that take no bytes must not make a small file slow.
                decoder.fuel = MAX_VALUES_PER_RECORD;
                let before = decoder.rest.len();
                records.push(read(&mut decoder)?);
                if MAX_VALUES_PER_RECORD - decoder.fuel > 64 + 8 * (before - decoder.rest.len()) {
                    return Err("a record has too many empty values".to_owned());
                }
            }
            if !decoder.rest.is_empty() {
                return Err("a block is longer than its records".to_owned());
            }
        }
        Ok(records)
    }

    pub fn unpacked_len(&self) -> usize {
        self.blocks.iter().map(|(_, block)| block.len()).sum()
    }
}

/// May return one byte more than `room`.
fn unpack(codec: &[u8], packed: Bytes, room: usize) -> Result<Bytes> {
    let mut block = Vec::new();
    let reader: Box<dyn Read> = match codec {
        b"null" => return Ok(packed),
        b"deflate" => Box::new(flate2::bufread::DeflateDecoder::new(&packed[..])),
        b"zstandard" => {
            Box::new(zstd::Decoder::new(&packed[..]).map_err(|error| error.to_string())?)
        }
        b"snappy" => {
            let (body, checksum) = packed.split_last_chunk::<4>().ok_or("it is cut short")?;
            if snap::raw::decompress_len(body).is_ok_and(|size| size > room) {
                return Err("it is too large".to_owned());
            }
            block = snap::raw::Decoder::new()
                .decompress_vec(body)
                .map_err(|error| error.to_string())?;
            let mut crc = flate2::Crc::new();
            crc.update(&block);
            let is_whole = crc.sum() == u32::from_be_bytes(*checksum);
            return is_whole.then(|| block.into()).ok_or_else(|| "a block is damaged".to_owned());
        }
        _ => return Err(format!("the codec {} is unknown", String::from_utf8_lossy(codec))),
    };
    reader.take(room as u64 + 1).read_to_end(&mut block).map_err(|error| error.to_string())?;
    Ok(block.into())
}

#[derive(Default)]
pub(super) struct Encoder(pub Vec<u8>);

impl Encoder {
    pub fn long(&mut self, value: i64) {
        let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
        while zigzag >= 0x80 {
            self.0.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.0.push(zigzag as u8);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.long(bytes.len() as i64);
        self.0.extend(bytes);
    }

    /// As a union whose first branch is null.
    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.long(value.is_some().into());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// A whole file, of the `count` records that have been written.
    pub fn into_file(
        self,
        count: usize,
        schema: &Value,
        mut metadata: BTreeMap<String, Bytes>,
    ) -> Bytes {
        metadata.insert("avro.schema".to_owned(), schema.to_string().into());
        metadata.insert("avro.codec".to_owned(), "deflate".into());
        let (mut file, sync) = (Self(MAGIC.to_vec()), uuid::Uuid::new_v4().into_bytes());
        file.long(metadata.len() as i64);
        for (name, value) in &metadata {
            file.bytes(name.as_bytes());
            file.bytes(value);
        }
        file.long(0);
        file.0.extend(sync);
        if count > 0 {
            let mut packer =
                flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
            let packed = packer.write_all(&self.0).and_then(|()| packer.finish());
            file.long(count as i64);
            file.bytes(&packed.expect("a vector takes any write"));
            file.0.extend(sync);
        }
        file.0.into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(field_type: Value, body: &[u8]) -> Result<Vec<Datum>> {
        let schema = json!({"type": "record", "name": "r", "fields": [{"type": field_type}]});
        let file = Container::parse(Encoder(body.to_vec()).into_file(1, &schema, BTreeMap::new()))?;
        file.records(|record| record.read(&file.fields[0].1))
    }

    #[test]
    fn reads_the_examples_of_the_specification() {
        assert_eq!(read(json!("long"), &[0x7F]), Ok(vec![Datum::Int(-64)]));
        assert_eq!(read(json!("long"), &[0x80, 1]), Ok(vec![Datum::Int(64)]));
        let longs = json!({"type": "array", "items": "long"});
        assert_eq!(
            read(longs, &[4, 6, 0x36, 0]),
            Ok(vec![Datum::List(vec![Datum::Int(3), Datum::Int(27)])])
        );
        assert_eq!(
            read(json!(["null", "string"]), &[2, 2, b'a']),
            Ok(vec![Datum::Bytes("a".into())])
        );
    }

    #[test]
    fn refuses_what_would_exhaust_the_stack_or_the_memory() {
        let mut huge = Encoder::default();
        huge.long(i64::MAX);
        for (field_type, cause) in [
            (json!("r"), "unknown"),
            (json!({"type": "array", "items": "null"}), "too many values"),
            (json!("bytes"), "cut short"),
        ] {
            assert!(read(field_type, &huge.0).unwrap_err().contains(cause), "{cause}");
        }
    }

    #[test]
    fn a_cut_or_a_flipped_bit_causes_no_panic_and_no_shorter_list() {
        let schema = json!({"type": "record", "name": "r", "fields": [{"type": ["null", "long"]}]});
        let whole = Encoder(vec![2, 8, 0]).into_file(2, &schema, BTreeMap::new());
        for at in 0..whole.len() {
            let mut flipped = whole.to_vec();
            flipped[at] ^= 0x81;
            for bytes in [whole.slice(..at), flipped.into()] {
                let count = Container::parse(bytes).and_then(|file| {
                    file.records(|record| record.read(&Type::Record(file.fields.clone())))
                });
                // A file that ends after its header is valid, which is why lists give a manifest's length.
                assert!(count.is_err() || count.is_ok_and(|records| records.len() != 1));
            }
        }
    }
}
