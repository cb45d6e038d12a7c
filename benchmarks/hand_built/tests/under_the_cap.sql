select count(reason) as quarantined from {{ ref('judged') }} having count(reason) > 0.02 * count(*)
