select * from {{ ref('judged') }} where reason is not null
