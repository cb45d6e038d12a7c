-- No gate can be faster than writing the table.
create schema floor;

create table floor.accepted as
select * from raw.events
