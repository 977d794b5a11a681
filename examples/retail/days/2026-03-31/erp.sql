create table products (sku text primary key, name text, category text, price decimal(8,2), changed_at timestamp);
insert into products values
  ('COF-1', 'Coffee beans, 1 kg', 'Drinks', 18.00, '2026-01-12 08:00'),
  ('TEA-1', 'Black tea, 250 g', 'Drinks', 6.50, '2026-02-03 08:00'),
  ('CUP-1', 'Paper cups, 100', 'Supplies', 9.90, '2026-03-20 08:00');
