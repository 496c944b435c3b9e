CREATE TABLE products (
    id    integer PRIMARY KEY,
    name  text    NOT NULL,
    grams integer NOT NULL CHECK (grams BETWEEN 0 AND 999999999)
);

INSERT INTO products VALUES
    (1, 'Shuttle', 120),
    (2, 'Table loom, 24" wide', 8200),
    (3, 'Linen yarn', 250);
