-- t: Judge the rows
create private temporary table ora$ptt_davit_flow on commit drop definition as
select r."_davit_value_1" as "ID", r."_davit_value_2" as "V", r."DAY" as "DAY", r."_davit_fault", r."ID" as "_davit_raw_0", r."V" as "_davit_raw_1", r."_davit_row"
from (select r.*, case
    when "ID" is not null and "_davit_value_1" is null then 1
    when "_davit_value_1" is null then 2
    when "V" is not null and "_davit_value_2" is null then 3
    when not ("ID" > 0) then 4 end as "_davit_fault" from (select r.*,
    case when "ID" between -2147483648 and 2147483647 then cast("ID" as number(10)) end as "_davit_value_1",
    case when length("V") <= 9 then "V" end as "_davit_value_2" from (select r."ID", r."V", r."DAY", row_number() over (order by null) as "_davit_row" from "public"."s" r) r) r) r;
-- t: Find rows that agree in ID
create private temporary table ora$ptt_davit_shared_0 on commit drop definition as
select "ID", count(*) as "_davit_rows" from ora$ptt_davit_flow
group by "ID" having count(*) > 1;
-- t: Take the rejected rows out
delete from ora$ptt_davit_flow where "_davit_fault" is not null;
-- t: Make a work table for the verdicts
create private temporary table ora$ptt_davit_verdicts ("_davit_row" number(19)) on commit drop definition;
-- t: Take out the rows that make way
delete from ora$ptt_davit_flow t where exists (select 1 from ora$ptt_davit_verdicts v where v."_davit_row" = t."_davit_row");
-- t: Update changed rows
merge into "public"."t" t
using ora$ptt_davit_flow f on (t."ID" = f."ID")
when matched then update set t."V" = f."V", t."DAY" = f."DAY"
where ((decode(t."V", f."V", 0, 1) = 1 or decode(t."DAY", f."DAY", 0, 1) = 1));
-- t: Count the stored keys
select count(*) from ora$ptt_davit_flow f
where 1 = 1 and exists (select 1 from "public"."t" t where t."ID" = f."ID");
-- t: Insert new rows
insert into "public"."t" ("ID", "V", "DAY")
select f."ID", f."V", f."DAY"
from ora$ptt_davit_flow f
where 1 = 1 and not exists (select 1 from "public"."t" t where t."ID" = f."ID");
