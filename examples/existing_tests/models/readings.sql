select station, hour, humidity, source from {{ ref('raw_readings') }}
