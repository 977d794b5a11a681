update products set price = 19.00, changed_at = '2026-04-01 07:00' where sku = 'COF-1';
insert into products values ('COC-1', 'Cocoa, 500 g', 'Drinks', 12.50, '2026-04-01 07:30');
