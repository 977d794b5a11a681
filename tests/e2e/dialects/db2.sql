-- append: Make a work table for refused rows
declare global temporary table session.davit_refusals ("_davit_row" bigint, "_davit_rule" varchar(1000 codeunits32), "_davit_column" varchar(1000 codeunits32), "_davit_reason" varchar(1000 codeunits32)) with replace on commit preserve rows;
-- append: Make the flow
declare global temporary table session.davit_flow ("ID" integer, "V" varchar(9 codeunits32), "DAY" date, "_davit_row" bigint) with replace on commit preserve rows;
-- append: Reject rows that differ from the stored ones
insert into session.davit_refusals ("_davit_row", "_davit_rule", "_davit_column", "_davit_reason")
select f."_davit_row", 'stored_key', 'ID',
  'this key is stored with other values; `load: merge` would update them'
from session.davit_flow f join "public"."append" t on t."ID" = f."ID"
where (not (case when hash(t."V", 2) = hash(f."V", 2) or (hash(t."V", 2) is null and hash(f."V", 2) is null) then 1 else 0 end = 1) or not (case when t."DAY" = f."DAY" or (t."DAY" is null and f."DAY" is null) then 1 else 0 end = 1));
delete from session.davit_flow where "_davit_row" in (select "_davit_row" from session.davit_refusals);
-- append: Count the stored rows
select count(*) from session.davit_flow f where exists (select 1 from "public"."append" t where t."ID" = f."ID");
-- append: Insert new rows
insert into "public"."append" ("ID", "V", "DAY")
select f."ID", f."V", f."DAY"
from session.davit_flow f
where not exists (select 1 from "public"."append" t where t."ID" = f."ID");
-- merge: Make the flow
declare global temporary table session.davit_flow ("ID" integer, "V" varchar(9 codeunits32), "DAY" date) with replace on commit preserve rows;
-- merge: Make a work table for the missing keys
declare global temporary table session.davit_gone ("ID" integer) with replace on commit preserve rows;
-- merge: Make a work table for the keys of rejected rows
declare global temporary table session.davit_held ("ID" integer) with replace on commit preserve rows;
-- merge: Find the keys that the input lacks
insert into session.davit_gone ("ID")
select t."ID" from "public"."merge" t
where 1 = 1
  and not exists (select 1 from session.davit_flow f where f."ID" = t."ID")
  and not exists (select 1 from session.davit_held h where h."ID" = t."ID");
-- merge: Count the missing keys
select count(*) from session.davit_gone;
-- merge: Hold the missing keys against max_missing
select n from (select count(*) as n from session.davit_gone) g where n > 100
  and n * 100.0 > 20 * (select count(*) from (select 1 as one from "public"."merge" t where 1 = 1
    ) s);
-- merge: Note the highest surrogate key
declare global temporary table session.davit_highest as ( select max("SK") as "SK" from "public"."merge") with data with replace on commit preserve rows;
-- merge: Delete missing keys
delete from "public"."merge" t where exists (select 1 from session.davit_gone g where t."ID" = g."ID");
-- merge: Update changed rows
merge into "public"."merge" t
using session.davit_flow f on (t."ID" = f."ID")
when matched and (((not (case when hash(t."V", 2) = hash(f."V", 2) or (hash(t."V", 2) is null and hash(f."V", 2) is null) then 1 else 0 end = 1) or not (case when t."DAY" = f."DAY" or (t."DAY" is null and f."DAY" is null) then 1 else 0 end = 1)))) then update set "V" = f."V", "DAY" = f."DAY";
-- merge: Count the stored keys
select count(*) from session.davit_flow f
where 1 = 1 and exists (select 1 from "public"."merge" t where t."ID" = f."ID");
-- merge: Insert new rows
insert into "public"."merge" ("SK", "ID", "V", "DAY")
select /*+ HINT */ (select case when max("SK") > 0 then max("SK") else 0 end from session.davit_highest) + row_number() over (order by f."ID"), f."ID", f."V", f."DAY"
from session.davit_flow f
where 1 = 1 and not exists (select 1 from "public"."merge" t where t."ID" = f."ID");
-- new: Make the table
create table "public"."NEW" ("SK" bigint not null, "C0" smallint, "C1" smallint, "C2" integer, "C3" bigint, "C4" decimal(12,2), "C5" varchar(1000 codeunits32), "C6" real, "C7" double precision, "C8" varchar(100 codeunits32) not null, "C9" varchar(9 codeunits32), "C10" char(2 codeunits32), "C11" blob(1g), "C12" date, "C13" varchar(15 codeunits32), "C14" timestamp(6), "C15" varchar(40 codeunits32), "C16" varchar(80 codeunits32), "C17" char(36 codeunits32), "C18" varchar(1000 codeunits32), "VALID_FROM" timestamp(6) not null, "VALID_TO" timestamp(6), "IS_CURRENT" smallint not null, primary key ("SK"));
-- new: Index the new table
create index "public"."NEW_KEY" on "public"."NEW" ("C8", "IS_CURRENT");
-- replace: Make the flow
declare global temporary table session.davit_flow ("ID" integer, "V" varchar(9 codeunits32), "DAY" date) with replace on commit preserve rows;
-- replace: Find the input's periods
declare global temporary table session.davit_periods as ( select distinct "V" from session.davit_flow) with data with replace on commit preserve rows;
-- replace: Note the surrogate keys
declare global temporary table session.davit_numbers as (
select "ID", max("SK") as "SK" from "public"."replace" group by "ID"
) with data with replace on commit preserve rows;
-- replace: Delete old rows
delete from "public"."replace" t where 1 = 1 and exists (select 1 from session.davit_periods p where case when p."V" = t."V" or (p."V" is null and t."V" is null) then 1 else 0 end = 1);
-- replace: Insert new rows
insert into "public"."replace" ("SK", "ID", "V", "DAY")
select coalesce(n."SK", (select case when max("SK") > 0 then max("SK") else 0 end from session.davit_numbers) + row_number() over (partition by case when n."SK" is null then 1 else 0 end order by f."ID")), f."ID", f."V", f."DAY"
from session.davit_flow f left join session.davit_numbers n on n."ID" = f."ID";
-- scd2: Make the flow
declare global temporary table session.davit_flow ("ID" integer, "V" varchar(9 codeunits32), "DAY" date) with replace on commit preserve rows;
-- scd2: Make a work table for the missing keys
declare global temporary table session.davit_gone ("ID" integer) with replace on commit preserve rows;
-- scd2: Make a work table for the keys of rejected rows
declare global temporary table session.davit_held ("ID" integer) with replace on commit preserve rows;
-- scd2: Find the keys that the input lacks
insert into session.davit_gone ("ID")
select t."ID" from "public"."scd2" t
where t."IS_CURRENT" = 1
  and not exists (select 1 from session.davit_flow f where f."ID" = t."ID")
  and not exists (select 1 from session.davit_held h where h."ID" = t."ID");
-- scd2: Count the missing keys
select count(*) from session.davit_gone;
-- scd2: Hold the missing keys against max_missing
select n from (select count(*) as n from session.davit_gone) g where n > 100
  and n * 100.0 > 20 * (select count(*) from (select 1 as one from "public"."scd2" t where t."IS_CURRENT" = 1
    ) s);
-- scd2: Refuse a load dated before the stored history
select cast('2024-01-31 00:00:00' as timestamp(6)), reach from (
  select max(case when case when not (t."IS_CURRENT" = 1) then t."VALID_TO" end > t."VALID_FROM" then case when not (t."IS_CURRENT" = 1) then t."VALID_TO" end else t."VALID_FROM" end) as reach from "public"."scd2" t
  where 1 = 1
) h where reach > cast('2024-01-31 00:00:00' as timestamp(6));
-- scd2: Find keys that return
declare global temporary table session.davit_past as (
select h."ID", max(h."VALID_TO") as "_davit_ended"
from session.davit_flow f join "public"."scd2" h on h."ID" = f."ID"
where 1 = 1 and not (h."IS_CURRENT" = 1)
  and not exists (select 1 from "public"."scd2" t where t."ID" = f."ID" and t."IS_CURRENT" = 1)
group by h."ID") with data with replace on commit preserve rows;
-- scd2: Compare with the current versions
declare global temporary table session.davit_changes as (
select * from (
  select f."ID", f."V", f."DAY",
    case
      when t."VALID_FROM" is null then 'first'
      when 1 = 0 then 'amend'
      when (not (case when hash(t."V", 2) = hash(f."V", 2) or (hash(t."V", 2) is null and hash(f."V", 2) is null) then 1 else 0 end = 1) or not (case when t."DAY" = f."DAY" or (t."DAY" is null and f."DAY" is null) then 1 else 0 end = 1)) then 'next'
      when 1 = 0 then 'amend'
    end as "_davit_kind",
    cast('2024-01-31 00:00:00' as timestamp(6)) as "_davit_at",
    case when t."VALID_FROM" is null and p."_davit_ended" is null then cast('1900-01-01 00:00:00' as timestamp(6))
      else case when p."_davit_ended" > case when t."VALID_FROM" > cast('2024-01-31 00:00:00' as timestamp(6)) then t."VALID_FROM" else cast('2024-01-31 00:00:00' as timestamp(6)) end then p."_davit_ended" else case when t."VALID_FROM" > cast('2024-01-31 00:00:00' as timestamp(6)) then t."VALID_FROM" else cast('2024-01-31 00:00:00' as timestamp(6)) end end end as "_davit_from",
    cast(null as timestamp(6)) as "_davit_to", case when t."VALID_FROM" is not null then 1 else 0 end as "_davit_follows_stored", 1 as "_davit_last"
  from session.davit_flow f
  left join "public"."scd2" t on t."ID" = f."ID" and t."IS_CURRENT" = 1
  left join session.davit_past p on p."ID" = f."ID"
) c where "_davit_kind" is not null) with data with replace on commit preserve rows;
-- scd2: Refuse a change dated before its key's history
select "_davit_at", "_davit_from" from session.davit_changes
where "_davit_kind" <> 'amend' and "_davit_at" < "_davit_from" and "_davit_from" > cast('1900-01-01 00:00:00' as timestamp(6)) fetch first 1 rows only;
-- scd2: Count the unchanged rows
select (select count(*) from session.davit_flow f where 1 = 1)
  - (select count(*) from session.davit_changes where "_davit_kind" <> 'close') from sysibm.sysdummy1;
-- scd2: Close replaced versions
merge into "public"."scd2" t
using session.davit_changes c on (t."ID" = c."ID")
when matched and (t."IS_CURRENT" = 1 and c."_davit_kind" in ('next', 'close') and c."_davit_follows_stored" = 1) then update set "VALID_TO" = c."_davit_from", "IS_CURRENT" = 0;
-- scd2: Close missing keys
merge into "public"."scd2" t
using session.davit_gone g on (t."ID" = g."ID")
when matched and (t."IS_CURRENT" = 1) then update set "VALID_TO" = case when t."VALID_FROM" > cast('2024-01-31 00:00:00' as timestamp(6)) then t."VALID_FROM" else cast('2024-01-31 00:00:00' as timestamp(6)) end, "IS_CURRENT" = 0;
-- scd2: Insert first versions
insert into "public"."scd2" ("SK", "ID", "V", "DAY", "VALID_FROM", "VALID_TO", "IS_CURRENT")
select (select case when max("SK") > 0 then max("SK") else 0 end from "public"."scd2") + row_number() over (order by c."ID", c."_davit_from"), c."ID", c."V", c."DAY", c."_davit_from", coalesce(c."_davit_to", cast(null as timestamp(6))), case when c."_davit_to" is null then 1 else 0 end
from session.davit_changes c where c."_davit_kind" = 'first';
-- scd2: Insert next versions
insert into "public"."scd2" ("SK", "ID", "V", "DAY", "VALID_FROM", "VALID_TO", "IS_CURRENT")
select (select case when max("SK") > 0 then max("SK") else 0 end from "public"."scd2") + row_number() over (order by c."ID", c."_davit_from"), c."ID", c."V", c."DAY", c."_davit_from", coalesce(c."_davit_to", cast(null as timestamp(6))), case when c."_davit_to" is null then 1 else 0 end
from session.davit_changes c where c."_davit_kind" = 'next';
-- scd2_dated: Make the flow
declare global temporary table session.davit_flow ("ID" integer, "V" varchar(9 codeunits32), "DAY" date, "_davit_at" timestamp(6)) with replace on commit preserve rows;
-- scd2_dated: Find keys that return
declare global temporary table session.davit_past as (
select h."ID", max(h."VALID_TO") as "_davit_ended"
  , max(h."DAY") as "DAY"
from session.davit_flow f join "public"."scd2_dated" h on h."ID" = f."ID"
where 1 = 1 and not (h."IS_CURRENT" = 1)
  and not exists (select 1 from "public"."scd2_dated" t where t."ID" = f."ID" and t."IS_CURRENT" = 1)
group by h."ID") with data with replace on commit preserve rows;
-- scd2_dated: Skip rows older than the current version
delete from session.davit_flow t where exists (select 1 from "public"."scd2_dated" s where t."ID" = s."ID" and s."IS_CURRENT" = 1 and (t."DAY" < s."DAY" or (t."DAY" is null and s."DAY" is not null)));
-- scd2_dated: Skip rows older than a closed key's last version
delete from session.davit_flow t where exists (select 1 from session.davit_past p where t."ID" = p."ID" and ((t."DAY" < p."DAY" or (t."DAY" is null and p."DAY" is not null))));
-- scd2_dated: Line up each key's rows in time
declare global temporary table session.davit_timeline as (
select f.*, count(case when "_davit_kind" in ('first', 'next', 'close') then 1 end) over (partition by f."ID" order by f."_davit_at") as "_davit_version"
from (
  select f."ID", f."V", f."DAY", f."_davit_at", 0 as "_davit_delete",
    case
      when case when row_number() over (partition by f."ID" order by f."_davit_at") = 1 then case when t."VALID_FROM" is null then 1 else 0 end else lag(0) over (partition by f."ID" order by f."_davit_at") end = 1 then case when not 0 = 1 then 'first' end
      when 0 = 1 then 'close'
      when 1 = 0 then 'amend'
      when (not (case when hash(case when row_number() over (partition by f."ID" order by f."_davit_at") = 1 then t."V" else lag(f."V") over (partition by f."ID" order by f."_davit_at") end, 2) = hash(f."V", 2) or (hash(case when row_number() over (partition by f."ID" order by f."_davit_at") = 1 then t."V" else lag(f."V") over (partition by f."ID" order by f."_davit_at") end, 2) is null and hash(f."V", 2) is null) then 1 else 0 end = 1)) then 'next'
      when (1 = 0) then 'amend'
    end as "_davit_kind",
    coalesce(t."VALID_FROM", p."_davit_ended") as "_davit_since", case when t."VALID_FROM" is not null then 1 else 0 end as "_davit_stored",
    case when not (case when t."DAY" = f."DAY" or (t."DAY" is null and f."DAY" is null) then 1 else 0 end = 1) then 1 else 0 end as "_davit_later"
  from session.davit_flow f
  left join "public"."scd2_dated" t on t."ID" = f."ID" and t."IS_CURRENT" = 1
  left join session.davit_past p on p."ID" = f."ID"
) f) with data with replace on commit preserve rows;
-- scd2_dated: Fold the rows into versions
declare global temporary table session.davit_changes as (
select "ID", "V", "DAY",
  case when "_davit_version" = 0 then 'amend' else "_davit_opened" end as "_davit_kind",
  case when "_davit_since" is null and "_davit_version" = 1 then cast('1900-01-01 00:00:00' as timestamp(6)) else "_davit_start" end as "_davit_from",
  lead("_davit_start") over (partition by "ID" order by "_davit_version") as "_davit_to",
  case when "_davit_stored" = 1 and "_davit_version" = 1 then 1 else 0 end as "_davit_follows_stored",
  case when "_davit_version" = max(case when not "_davit_delete" = 1 then "_davit_version" else -1 end) over (partition by "ID") then 1 else 0 end as "_davit_last"
from (
  select l.*, first_value("_davit_kind") over (partition by "ID", "_davit_version" order by "_davit_at") as "_davit_opened",
    case when cast('1900-01-01 00:00:00' as timestamp(6)) > case when "_davit_since" > min("_davit_at") over (partition by "ID", "_davit_version" order by "_davit_at") then "_davit_since" else min("_davit_at") over (partition by "ID", "_davit_version" order by "_davit_at") end then cast('1900-01-01 00:00:00' as timestamp(6)) else case when "_davit_since" > min("_davit_at") over (partition by "ID", "_davit_version" order by "_davit_at") then "_davit_since" else min("_davit_at") over (partition by "ID", "_davit_version" order by "_davit_at") end end as "_davit_start",
    count("_davit_kind") over (partition by "ID", "_davit_version" order by "_davit_at") as "_davit_changes", lead("_davit_version") over (partition by "ID", "_davit_version" order by "_davit_at") as "_davit_overtaken"
  from session.davit_timeline l
) r
where "_davit_overtaken" is null and ("_davit_changes" > 0 or ("_davit_later" = 1 and not "_davit_delete" = 1))
) with data with replace on commit preserve rows;
-- scd2_dated: Count the rows that change nothing
select count(*) from session.davit_timeline where "_davit_kind" is null and not "_davit_delete" = 1;
-- scd2_dated: Count the rows that change a version in place
select count(*) from session.davit_timeline where "_davit_kind" = 'amend';
-- scd2_dated: Bring current versions up to date
merge into "public"."scd2_dated" t
using session.davit_changes c on (t."ID" = c."ID")
when matched and (t."IS_CURRENT" = 1 and c."_davit_kind" = 'amend') then update set "V" = c."V", "DAY" = c."DAY";
-- scd2_dated: Close replaced versions
merge into "public"."scd2_dated" t
using session.davit_changes c on (t."ID" = c."ID")
when matched and (t."IS_CURRENT" = 1 and c."_davit_kind" in ('next', 'close') and c."_davit_follows_stored" = 1) then update set "VALID_TO" = c."_davit_from", "IS_CURRENT" = 0;
-- scd2_dated: Insert first versions
insert into "public"."scd2_dated" ("SK", "ID", "V", "DAY", "VALID_FROM", "VALID_TO", "IS_CURRENT")
select (select case when max("SK") > 0 then max("SK") else 0 end from "public"."scd2_dated") + row_number() over (order by c."ID", c."_davit_from"), c."ID", c."V", c."DAY", c."_davit_from", coalesce(c."_davit_to", cast(null as timestamp(6))), case when c."_davit_to" is null then 1 else 0 end
from session.davit_changes c where c."_davit_kind" = 'first';
-- scd2_dated: Insert next versions
insert into "public"."scd2_dated" ("SK", "ID", "V", "DAY", "VALID_FROM", "VALID_TO", "IS_CURRENT")
select (select case when max("SK") > 0 then max("SK") else 0 end from "public"."scd2_dated") + row_number() over (order by c."ID", c."_davit_from"), c."ID", c."V", c."DAY", c."_davit_from", coalesce(c."_davit_to", cast(null as timestamp(6))), case when c."_davit_to" is null then 1 else 0 end
from session.davit_changes c where c."_davit_kind" = 'next';
