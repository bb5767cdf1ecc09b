saga: trip
description: Book a flight, a hotel and perhaps a car side by side, then pay for them all.
handlers: ./handlers.ts
key: "{% $input.tripId %}"
sensitive: [cardToken]
deadline: 15m
approvers:
  bookings: [bookings@example.com]
escalation: { to: bookings }
defaults:
  timeout: 10s
  retry: { attempts: 3, interval: 2s, jitter: true }

input:
  type: object
  required: [tripId, cardToken, destination, nights]
  properties:
    tripId: { type: string }
    cardToken: { type: string }
    destination: { type: string }
    nights: { type: integer, minimum: 1 }
    car: { type: boolean }

steps:
  - id: book
    parallel:
      - { id: flight, do: reserveFlight, undo: cancelFlight, rejects: [SoldOut] }
      - id: hotel
        do: reserveHotel
        undo: cancelHotel
        rejects: [SoldOut]
        onError:
          - errors: [SoldOut]
            then:
              fallback: { id: apartment, do: reserveApartment, undo: cancelApartment, rejects: [SoldOut] }
      - { id: car, when: "{% $input.car %}", do: reserveCar, undo: cancelCar, rejects: [SoldOut] }

  - id: pay
    do: charge
    with:
      cardToken: "{% $input.cardToken %}"
      # A step that did not run is null, and adds nothing.
      cents: "{% $sum([$steps.flight, $steps.hotel, $steps.apartment, $steps.car].cents) %}"
    undo: refund
    rejects: [CardDeclined]

output:
  stay: "{% [$steps.hotel, $steps.apartment].kind %}"
  cents: "{% $steps.pay.cents %}"
