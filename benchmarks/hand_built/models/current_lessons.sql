{{ config(materialized='ephemeral') }}

select lesson_id from {{ source('raw', 'lessons') }} where version = 'v2'
