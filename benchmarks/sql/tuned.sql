-- The split as an expert would write it for this one table: copy once, compare only the rows whose key hash repeats,
-- and delete the few that must go.
create schema tuned;

create table tuned.accepted as
select * from raw.events;

create unlogged table tuned.shared_hashes as
select hashtextextended(event_id, 0) as hash
from tuned.accepted
group by hash
having count(*) > 1;

analyze tuned.shared_hashes;

create unlogged table tuned.doubtful as
with flagged as (
    select
        event.*,
        event.ctid as address,
        cast(event as text) as content,
        shared_hashes.hash,
        case
            when event.event_id is null then 'missing key'
            when not coalesce(event.event_type in ('checkpoint', 'completed'), false) then 'unknown event type'
            when not coalesce(event.attempt_number >= 1, false) then 'attempt below 1'
            when lessons.lesson_id is null then 'unknown lesson'
        end as reason
    from tuned.accepted as event
    left join tuned.shared_hashes on shared_hashes.hash = hashtextextended(event.event_id, 0)
    left join raw.lessons on lessons.version = 'v2' and lessons.lesson_id = event.lesson_id
)
select
    *,
    row_number() over deliveries > 1 as is_retry,
    min(content) over deliveries <> max(content) over deliveries as in_conflict
from flagged
where hash is not null or reason is not null
window deliveries as (partition by event_id);

create table tuned.quarantine as
select * from tuned.doubtful where reason is not null or in_conflict;

delete from tuned.accepted
where ctid = any (array(select address from tuned.doubtful where reason is not null or in_conflict or is_retry));

select reason, in_conflict, count(*) from tuned.quarantine group by reason, in_conflict
