//! The demo's tables, and seeded rows for them that agree with one another.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

pub struct DemoTable {
    pub name: &'static str,
    pub comment: &'static str,
    pub schema: fn() -> Value,
    pub partitioned_by_day: Option<&'static str>,
}

fn field(id: i32, name: &str, data_type: impl Into<Value>, doc: &str) -> Value {
    json!({"id": id, "name": name, "type": data_type.into(), "required": true, "doc": doc})
}

fn record<const N: usize>(fields: [Value; N]) -> Value {
    json!({"type": "struct", "fields": fields.as_slice()})
}

pub const PRODUCTS: DemoTable = DemoTable {
    name: "shop.products",
    comment: "The price list",
    schema: || {
        record([
            field(1, "product_id", "long", "Unique"),
            field(2, "name", "string", "As shown in the shop"),
            field(3, "category", "string", "The shop's aisle"),
            field(4, "price", "decimal(10, 2)", "In euros, with tax"),
        ])
    },
    partitioned_by_day: None,
};

pub const ORDERS: DemoTable = DemoTable {
    name: "shop.orders",
    comment: "One row for each order",
    schema: || {
        record([
            field(1, "order_id", "long", "Unique"),
            field(2, "placed_at", "timestamptz", "When the payment went through"),
            field(3, "customer_id", "long", "See crm.customers"),
            field(4, "product_id", "long", "See shop.products"),
            field(5, "quantity", "int", "Items ordered"),
            field(6, "total", "decimal(10, 2)", "In euros, with tax"),
        ])
    },
    partitioned_by_day: Some("placed_at"),
};

pub const CUSTOMERS: DemoTable = DemoTable {
    name: "crm.customers",
    comment: "Everyone with an account",
    schema: || {
        let address = record([
            field(5, "city", "string", "In English"),
            field(6, "country", "string", "ISO 3166-1 alpha-2"),
        ]);
        record([
            field(1, "customer_id", "long", "Unique"),
            field(2, "email", "string", "The sign-in address"),
            field(3, "joined_on", "date", "When the account was opened"),
            field(4, "address", address, "Where orders go"),
        ])
    },
    partitioned_by_day: None,
};

pub const PAGE_VIEWS: DemoTable = DemoTable {
    name: "web.page_views",
    comment: "Raw clickstream",
    schema: || {
        record([
            field(1, "viewed_at", "timestamptz", "By the server's clock"),
            field(2, "path", "string", "With no query string"),
            field(3, "device", "string", "phone, tablet or desktop"),
        ])
    },
    partitioned_by_day: Some("viewed_at"),
};

pub const DAILY_REVENUE: DemoTable = DemoTable {
    name: "finance.daily_revenue",
    comment: "shop.orders, summed by day and category",
    schema: || {
        record([
            field(1, "day", "date", "In UTC"),
            field(2, "category", "string", "See shop.products"),
            field(3, "revenue", "decimal(12, 2)", "In euros, with tax"),
        ])
    },
    partitioned_by_day: None,
};

/// Name, category and price in cents.
const PRICE_LIST: [(&str, &str, u64); 8] = [
    ("Rain jacket", "clothing", 8900),
    ("Wool socks", "clothing", 1450),
    ("Walking boots", "clothing", 12900),
    ("Two-person tent", "camping", 21900),
    ("Gas stove", "camping", 4499),
    ("Vacuum flask", "camping", 2495),
    ("Binoculars", "optics", 15900),
    ("Head torch", "optics", 3450),
];

const CITIES: [(&str, &str); 5] =
    [("Glasgow", "GB"), ("Dublin", "IE"), ("Hamburg", "DE"), ("Lyon", "FR"), ("Oslo", "NO")];

pub struct Shop {
    random: StdRng,
    customers: u64,
    orders: u64,
}

fn euros(cents: u64) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

impl Shop {
    pub fn new() -> Self {
        Self { random: StdRng::seed_from_u64(1), customers: 0, orders: 0 }
    }

    pub fn products(&self, price_factor: u64) -> Vec<Value> {
        let product = |(id, (name, category, cents)): (u64, (&str, &str, u64))| json!({"product_id": id, "name": name, "category": category, "price": euros(cents * price_factor)});
        (1..).zip(PRICE_LIST).map(product).collect()
    }

    pub fn new_customers(&mut self, count: u64, day: NaiveDate) -> Vec<Value> {
        let first = self.customers + 1;
        self.customers += count;
        (first..first + count).map(|id| self.customer(id, day)).collect()
    }

    /// These exist only on a branch, so no order refers to them.
    pub fn loyal_customers(&mut self, day: NaiveDate) -> Vec<Value> {
        let with_tier = |id| {
            let mut customer = self.customer(id, day);
            customer["loyalty_tier"] = self.pick(&["bronze", "silver", "gold"]).into();
            customer
        };
        (9001..=9025).map(with_tier).collect()
    }

    /// A day's orders, and their revenue by category.
    pub fn orders(&mut self, day: NaiveDate) -> (Vec<Value>, Vec<Value>) {
        let (mut orders, mut revenue) = (Vec::new(), BTreeMap::<&str, u64>::new());
        for _ in 0..self.random.random_range(900..1400) {
            let product = self.random.random_range(0..PRICE_LIST.len());
            let ((_, category, cents), quantity) =
                (PRICE_LIST[product], self.random.random_range(1..=3));
            *revenue.entry(category).or_default() += cents * quantity;
            self.orders += 1;
            orders.push(json!({
                "order_id": self.orders,
                "placed_at": self.moment(day),
                "customer_id": self.random.random_range(1..=self.customers),
                "product_id": product + 1,
                "quantity": quantity,
                "total": euros(cents * quantity),
            }));
        }
        let summed = |(category, cents)| json!({"day": day.to_string(), "category": category, "revenue": euros(cents)});
        (orders, revenue.into_iter().map(summed).collect())
    }

    pub fn page_views(&mut self, day: NaiveDate) -> Vec<Value> {
        let count = self.random.random_range(2000..3500);
        let view = |_| {
            let path = self.pick(&["/", "/clothing", "/camping", "/optics", "/basket"]);
            json!({"viewed_at": self.moment(day), "path": path, "device": self.pick(&["phone", "tablet", "desktop"])})
        };
        (0..count).map(view).collect()
    }

    fn customer(&mut self, id: u64, day: NaiveDate) -> Value {
        let (city, country) = self.pick(&CITIES);
        let email = format!("customer{id}@example.com");
        json!({"customer_id": id, "email": email, "joined_on": day.to_string(), "address": {"city": city, "country": country}})
    }

    fn moment(&mut self, day: NaiveDate) -> String {
        let second = self.random.random_range(0..86_400);
        format!("{day}T{:02}:{:02}:{:02}Z", second / 3600, second / 60 % 60, second % 60)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }
}
