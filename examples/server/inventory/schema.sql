-- Every key and reference includes the tenant, so no row can point at, or
-- collide with, another tenant's. A constraint is named table__column, which is
-- how a refusal finds the field to blame.
CREATE SCHEMA mini_inventory;

CREATE TABLE mini_inventory.supplier (
    tenant_id     text,
    supplier_id   uuid,
    supplier_code text NOT NULL,
    supplier_name text NOT NULL,
    email         text,
    phone         text,
    address       text,
    is_active     boolean NOT NULL DEFAULT true,
    created_at    timestamptz(3) NOT NULL DEFAULT now(),
    created_by    text NOT NULL,
    updated_at    timestamptz(3),
    updated_by    text,
    CONSTRAINT supplier__supplier_id PRIMARY KEY (tenant_id, supplier_id),
    CONSTRAINT supplier__supplier_code UNIQUE (tenant_id, supplier_code)
);

CREATE TABLE mini_inventory.item_product (
    tenant_id       text,
    item_product_id uuid,
    product_code    text NOT NULL,
    product_name    text NOT NULL,
    sku             text,
    uom             text,
    selling_price   numeric NOT NULL DEFAULT 0,
    stock           numeric NOT NULL DEFAULT 0 CONSTRAINT item_product__stock CHECK (stock >= 0),
    min_stock       numeric NOT NULL DEFAULT 0 CONSTRAINT item_product__min_stock CHECK (min_stock >= 0),
    adjust_reason   text, -- of the last adjustment
    created_at      timestamptz(3) NOT NULL DEFAULT now(),
    created_by      text NOT NULL,
    updated_at      timestamptz(3),
    updated_by      text,
    CONSTRAINT item_product__item_product_id PRIMARY KEY (tenant_id, item_product_id),
    CONSTRAINT item_product__product_code UNIQUE (tenant_id, product_code),
    CONSTRAINT item_product__sku UNIQUE (tenant_id, sku)
);

CREATE TABLE mini_inventory.stock_inbound (
    tenant_id        text,
    stock_inbound_id uuid,
    inbound_number   text NOT NULL,
    inbound_date     date NOT NULL DEFAULT (now() AT TIME ZONE 'UTC')::date,
    warehouse_id     text,
    supplier_id      uuid,
    status           text NOT NULL DEFAULT 'draft',
    notes            text,
    total_items      integer NOT NULL DEFAULT 0,
    total_qty        numeric NOT NULL DEFAULT 0,
    total_amount     numeric NOT NULL DEFAULT 0,
    created_at       timestamptz(3) NOT NULL DEFAULT now(),
    created_by       text NOT NULL,
    updated_at       timestamptz(3),
    updated_by       text,
    CONSTRAINT stock_inbound__stock_inbound_id PRIMARY KEY (tenant_id, stock_inbound_id),
    CONSTRAINT stock_inbound__inbound_number UNIQUE (tenant_id, inbound_number),
    CONSTRAINT stock_inbound__supplier_id FOREIGN KEY (tenant_id, supplier_id) REFERENCES mini_inventory.supplier
);
CREATE INDEX ON mini_inventory.stock_inbound (tenant_id, supplier_id);

CREATE TABLE mini_inventory.stock_inbound_item (
    tenant_id             text,
    stock_inbound_item_id uuid,
    stock_inbound_id      uuid NOT NULL,
    line_number           integer NOT NULL,
    item_product_id       uuid NOT NULL,
    qty_received          numeric NOT NULL,
    uom                   text,
    unit_price            numeric NOT NULL DEFAULT 0,
    total_amount          numeric GENERATED ALWAYS AS (trim_scale(qty_received * unit_price)) STORED,
    CONSTRAINT stock_inbound_item__stock_inbound_item_id PRIMARY KEY (tenant_id, stock_inbound_item_id),
    -- Deferred, so that two lines can swap numbers.
    CONSTRAINT stock_inbound_item__line_number UNIQUE (tenant_id, stock_inbound_id, line_number) INITIALLY DEFERRED,
    CONSTRAINT stock_inbound_item__item_product_id FOREIGN KEY (tenant_id, item_product_id) REFERENCES mini_inventory.item_product,
    FOREIGN KEY (tenant_id, stock_inbound_id) REFERENCES mini_inventory.stock_inbound ON DELETE CASCADE
);
CREATE INDEX ON mini_inventory.stock_inbound_item (tenant_id, item_product_id);
