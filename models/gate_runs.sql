{%- set text = dbt.type_string() -%}

with runs as (
    {{ dbt_gate.ledger_rows('runs', {
        'run_id': dbt.type_bigint(), 'invocation_id': text, 'product': text, 'decision': text, 'decided_at': dbt.type_timestamp(),
        'window_start': 'date', 'window_end': 'date', 'message': text, 'allowed': text, 'reason': text, 'actor': text,
        'publish_id': text, 'counts': text,
    }) }}
)

select runs.*, decision = 'publish' and undone_id is not null as is_rolled_back
from runs
left join (select distinct publish_id as undone_id from runs where decision = 'rollback') as undone on undone_id = runs.publish_id
